//go:build unix

package cli_test

import (
	"bytes"
	"context"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestLoginAtATerminal(t *testing.T) {
	home := servertest.Start(t)
	for name, want := range map[string]int{"typed": 0, "interrupted": 130} {
		t.Run(name, func(t *testing.T) {
			m := machine{t, t.TempDir()}
			keyboard, terminal, err := pty.Open()
			m.must(err)
			defer keyboard.Close()
			fd := int(terminal.Fd())
			before, err := term.GetState(fd)
			m.must(err)
			untouched := func() bool {
				now, err := term.GetState(fd)
				m.must(err)
				return reflect.DeepEqual(now, before)
			}
			env := m.env(terminal, io.Discard, terminal)
			if code := cli.Run(t.Context(), env, []string{"login", home.URL, "--with-token", "--non-interactive"}); code != 3 {
				t.Fatalf("--non-interactive exits %d", code)
			}

			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			exit := make(chan int, 1)
			go func() { exit <- cli.Run(ctx, env, []string{"login", home.URL, "--with-token", "--store", "file"}) }()
			var screen bytes.Buffer
			shown := make(chan struct{})
			go func() {
				_, _ = screen.ReadFrom(keyboard) // It ends with an error when the terminal closes.
				close(shown)
			}()
			for untouched() && len(exit) == 0 {
				time.Sleep(time.Millisecond)
			}
			typed := home.Token + "\n"
			if want != 0 {
				interrupt()
			} else {
				_, err = io.WriteString(keyboard, typed)
				m.must(err)
			}
			if code := <-exit; code != want || !untouched() {
				t.Errorf("exits %d, want %d; terminal restored: %t", code, want, untouched())
			}
			_, err = io.WriteString(keyboard, "\n") // Ends an abandoned read.
			m.must(err)
			m.must(terminal.Close())
			<-shown
			if text := screen.String(); !strings.Contains(text, "Token for "+home.URL) || strings.Contains(text, home.Token) {
				t.Errorf("the screen shows:\n%s", text)
			}
		})
	}
}
