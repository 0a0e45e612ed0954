package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reins/reins/internal/cli/console"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func TestAFlagHasOneShorthandAndAShorthandOneFlag(t *testing.T) {
	shorthands, names := map[string]string{}, map[string]string{}
	eachCommand((&app{Console: console.Standard()}).rootCommand(), func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if other, seen := shorthands[f.Name]; seen && other != f.Shorthand {
				t.Errorf("%s: --%s has the shorthand %q, and elsewhere %q", cmd.CommandPath(), f.Name, f.Shorthand, other)
			}
			if other, seen := names[f.Shorthand]; seen && f.Shorthand != "" && other != f.Name {
				t.Errorf("%s: -%s is --%s, and elsewhere --%s", cmd.CommandPath(), f.Shorthand, f.Name, other)
			}
			shorthands[f.Name], names[f.Shorthand] = f.Shorthand, f.Name
		})
	})
}

func TestHelpNamesWhatEachFlagTakes(t *testing.T) {
	eachCommand((&app{Console: console.Standard()}).rootCommand(), func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		usage := cmd.UsageString()
		for _, noise := range []string{"[=true", " string  ", " strings  ", " stringArray  ", " uint  ", "help for"} {
			if strings.Contains(usage, noise) {
				t.Errorf("the help of %s has %q", cmd.CommandPath(), noise)
			}
		}
	})
}
