package cli

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/testbed/promise"
)

func TestPromisesOfTheCommand(t *testing.T) {
	set := commandLine(func(*cobra.Command) {})
	for cause, code := range map[string]int{
		"done": exitDone, "denied with nobody to ask": exitDenied, "terminated": exitTerminated,
		"failed": exitCode(errors.New("any")), "cancelled": exitCode(reins.ErrCancelled), "invalid": exitCode(reins.ErrInvalid),
		"not found": exitCode(reins.ErrNotFound), "name taken": exitCode(reins.ErrNameTaken), "misused": exitCode(usagef("any")),
	} {
		set.Add("exit %d: %s", code, cause)
	}
	for _, code := range []event.Code{event.CodeTimeout, event.CodeNotInstalled, event.CodeNeedsLogin, event.CodeRateLimited, event.CodeCrashed} {
		set.Add("exit %d: %s", exitCode(&reins.Error{Code: code}), code)
	}
	set.Keep(t, "../compat/testdata/command.txt")
}

func TestBreaksOfTheCommandAreCaught(t *testing.T) {
	released := commandLine(func(*cobra.Command) {})
	for want, change := range map[string]func(run *cobra.Command){
		"gone: reins run\n":              func(run *cobra.Command) { run.Parent().RemoveCommand(run) },
		"gone: reins run --harness":      func(run *cobra.Command) { run.ResetFlags() },
		"gone: reins run --session is -": func(run *cobra.Command) { run.Flag("session").Shorthand = "" },
		"gone: reins run --timeout":      func(run *cobra.Command) { run.Flag("timeout").Value = run.Flag("raw").Value },
		"newly demanded: reins run --x":  func(run *cobra.Command) { run.Flags().Bool("x", false, ""); _ = run.MarkFlagRequired("x") },
		"":                               func(run *cobra.Command) { run.Flags().Bool("x", false, "") },
	} {
		promise.WantBreak(t, released, commandLine(change), want)
	}
}

// commandLine describes the commands and their flags, after a change to "reins run".
func commandLine(change func(run *cobra.Command)) promise.Set {
	set := promise.Set{}
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		name := set.Add("%s", cmd.CommandPath())
		for _, alias := range cmd.Aliases {
			set.Add("%s is also %s", name, alias)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { describeFlag(set, name, f) })
		cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) { describeFlag(set, name, f) })
		for _, sub := range cmd.Commands() {
			describe(sub)
		}
	}
	root := (&app{Console: console.Standard()}).rootCommand()
	root.InitDefaultVersionFlag()
	run, _, _ := root.Find([]string{"run"})
	change(run)
	describe(root)
	return set
}

func describeFlag(set promise.Set, command string, f *pflag.Flag) {
	if f.Hidden {
		return
	}
	flag := command + " --" + f.Name
	set.Add("%s %s", flag, f.Value.Type())
	if value := reflect.ValueOf(f.Value); strings.HasPrefix(value.Type().Name(), "enum[") {
		for _, word := range value.FieldByName("words").Seq2() {
			set.Add("%s may be %s", flag, word)
		}
	}
	if f.Shorthand != "" {
		set.Add("%s is -%s", flag, f.Shorthand)
	}
	if f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
		set.Demand(command, "%s is required", flag)
	}
}
