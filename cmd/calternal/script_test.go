package main

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/calternal/calternal/internal/testkit/proctest"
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
// almost none of the environment, so there is no proxy or token.
func isolate(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars, proctest.NewSandbox("calternal", env.WorkDir).With("HOME="+home, "USERPROFILE="+home).Env...)
	env.Setenv("SAMPLE", absolute(env.T().(testing.TB), sampleRegistry))
	env.Values[testKey{}] = env.T()
	env.Values[mockKey{}] = new(mock)
	return os.Mkdir(home, 0o700)
}

var check = proctest.Check

func absolute(t testing.TB, path string) string {
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

// sampleRegistry has the kinds of field that the embedded registry lacks.
const sampleRegistry = "../../testdata/sample/actions.json"
