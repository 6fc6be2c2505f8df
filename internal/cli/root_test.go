package cli

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

func resolveLine(t *testing.T, words ...string) *cobra.Command {
	t.Helper()
	a := app.New(app.Env{Getenv: func(string) string { return "" }}, words)
	cmd, _, err := a.Resolve(newRoot(a), words)
	if err != nil {
		t.Fatal(err)
	}
	return cmd
}

// walkTree visits every command as a line of its own would build it.
func walkTree(t *testing.T, words []string, visit func(*cobra.Command)) {
	cmd := resolveLine(t, words...)
	if len(words) > 0 && cmd.Name() != words[len(words)-1] {
		t.Fatalf("%q resolves to %q", words, cmd.CommandPath())
	}
	visit(cmd)
	for _, child := range cmd.Commands() {
		walkTree(t, append(slices.Clone(words), child.Name()), visit)
	}
}

func TestWholeTree(t *testing.T) {
	verbs := 0
	walkTree(t, nil, func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if global := cmd.Root().PersistentFlags().Lookup(flag.Name); global != nil && global != flag {
				t.Errorf("%s hides the global --%s", cmd.CommandPath(), flag.Name)
			}
		})
		if cmd.GroupID != "verbs" {
			return
		}
		verbs++
		var page strings.Builder
		cmd.SetOut(&page)
		if err := app.Help(cmd); err != nil {
			t.Fatal(err)
		}
		lines := slices.Collect(strings.Lines(page.String()))
		tooWide := slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > app.PageWidth+1 })
		if len(lines) > app.PageHeight || tooWide || !slices.Contains(lines, "Example:\n") {
			t.Errorf("this help does not fit 80x24, or has no example:\n%s", &page)
		}
		for _, option := range app.TopicOf(cmd).Options {
			if name := strings.Fields(option.Name)[0]; !slices.Contains(strings.Fields(page.String()), name) {
				t.Errorf("this help lacks %s:\n%s", name, &page)
			}
		}
	})
	actions, err := registry.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	if want := len(actions.Commands("")); verbs != want {
		t.Errorf("the tree has %d verbs for %d actions", verbs, want)
	}
}

func TestGlobalFlagsAreReserved(t *testing.T) {
	resolveLine(t).PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(registry.ReservedFlags(), flag.Name) {
			t.Errorf("a field could take --%s: add it to registry.ReservedFlags", flag.Name)
		}
	})
}

func TestOnlyTheNamedCommandIsBuilt(t *testing.T) {
	verb := resolveLine(t, "--json", "action", "--local", "token", "notes", "create", "--title", "list")
	if verb.CommandPath() != "calternal action notes create" || verb.Flags().Lookup("title") == nil {
		t.Fatalf("built %q", verb.CommandPath())
	}
	// The title is also a verb's name.
	if verbs := verb.Parent().Commands(); len(verbs) != 2 {
		t.Errorf("%d verbs got an entry", len(verbs))
	}
	for cmd := verb; cmd.HasParent(); cmd = cmd.Parent() {
		for _, other := range cmd.Parent().Commands() {
			// Only the four commands of `action` itself are in no section.
			if other != cmd && other.GroupID != "" && (other.HasSubCommands() || other.HasFlags()) {
				t.Errorf("%q was built too", other.CommandPath())
			}
		}
	}
}
