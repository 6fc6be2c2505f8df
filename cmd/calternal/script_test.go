package main

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"calternal": main})
}

// TestScript runs testdata/script. Beside testscript's own commands, a script
// has exits, capture, fill, server and mock, each described where it is defined.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("..", "..", "testdata", "script"),
		Setup:               isolate,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   cmdExits,
			"capture": cmdCapture,
			"fill":    cmdFill,
			"server":  cmdServer,
			"mock":    cmdMock,
		},
	})
}

// isolate gives a script its own home and configuration. testscript passes on
// almost none of the environment, so there is no proxy or token. The session bus
// must be named, or the user's own would be found.
func isolate(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("HOME", home)
	env.Setenv("USERPROFILE", home)
	env.Setenv("CALTERNAL_CONFIG_DIR", filepath.Join(env.WorkDir, "config"))
	env.Setenv("CALTERNAL_STATE_DIR", filepath.Join(env.WorkDir, "state"))
	env.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(env.WorkDir, "no-bus"))
	env.Vars = append(env.Vars, quickExit)
	sample, err := filepath.Abs(sampleRegistry)
	env.Setenv("SAMPLE", sample)
	env.Values[testKey{}] = env.T()
	env.Values[mockKey{}] = new(mock)
	if err != nil {
		return err
	}
	return os.Mkdir(home, 0o700)
}

// quickExit keeps a race-enabled binary from sleeping for a second on exit.
const quickExit = "GORACE=atexit_sleep_ms=0"

// sampleRegistry has the kinds of field that the embedded registry lacks.
const sampleRegistry = "../../testdata/sample/actions.json"
