package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/phrase"
)

// The values of --format.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatQuiet    = "quiet"
	formatMarkdown = "markdown"
)

// An enum is a flag that takes one of a few words.
type enum[T ~string] struct {
	value *T
	words []string
}

func (e enum[T]) String() string { return string(*e.value) }
func (enum[T]) Type() string     { return "string" }

func (e enum[T]) Set(word string) error {
	if word = strings.ToLower(word); !slices.Contains(e.words, word) {
		return errors.New("use " + oneOf(e.words))
	}
	*e.value = T(word)
	return nil
}

func enumFlag[T ~string](cmd *cobra.Command, value *T, name, short, usage string, words ...string) {
	cmd.Flags().VarP(enum[T]{value, words}, name, short, usage+": "+oneOf(words))
	completeFlag(cmd, name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// formatFlag adds --format, whose default is the first of the formats.
func formatFlag(cmd *cobra.Command, format *string, formats ...string) {
	*format = formats[0]
	enumFlag(cmd, format, "format", "f", "the output's `form`", formats...)
}

func oneOf(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// A duration is a flag that takes a length of time.
type duration time.Duration

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("use a length of time with its unit, such as 90s or 1h30m")
	}
	*d = duration(parsed)
	return nil
}

// explainFlag rewords the parser's errors.
func explainFlag(cmd *cobra.Command, err error) error {
	if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 && !strings.Contains(cmd.Use, "...") {
		return unknownCommand(cmd, words) // whose flag it may well be
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := bad.Unwrap()
		if strings.HasPrefix(bad.GetFlag().Value.Type(), "uint") {
			cause = errors.New("use a whole number, 0 or more")
		}
		return fmt.Errorf("--%s cannot be %q; %w", bad.GetFlag().Name, bad.GetValue(), cause)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	switch name := unknown.GetSpecifiedName(); {
	case name == formatJSON && cmd.Flags().Lookup("format") != nil:
		return fmt.Errorf("%w; use --format json", err)
	case (name == "session" || name == "s") && strings.Contains(cmd.Use, "SESSION"):
		return fmt.Errorf("%w; the session is an argument here: %s", err, cmd.UseLine())
	case unknown.GetSpecifiedShortnames() == "":
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if nearest := phrase.Nearest(name, names); nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
}

// missingDash refuses a long flag that has one dash, as Go's own tools take them.
// The parser would read -model as -m odel, and -harness as -h.
func missingDash(root *cobra.Command, args []string) (*cobra.Command, error) {
	for _, arg := range args {
		if arg == "--" || arg == cobra.ShellCompRequestCmd || arg == cobra.ShellCompNoDescRequestCmd {
			break
		}
		word, dashed := strings.CutPrefix(arg, "-")
		if name, _, _ := strings.Cut(word, "="); dashed && len(name) > 1 && name[0] != '-' {
			if cmd, _, err := root.Find(args); err == nil && cmd.Flag(name) != nil {
				return cmd, fmt.Errorf("-%s has one dash; write --%[1]s", name)
			}
		}
	}
	return root, nil
}

// tidyUsage rewords the flags that cobra adds, and drops the [=true|false] that
// pflag prints after a switch.
func tidyUsage(usage func(*cobra.Command) error) func(*cobra.Command) error {
	return func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Value.Type() == "bool" {
				f.Value = struct{ pflag.Value }{f.Value} // hides IsBoolFlag
			}
			if f.Annotations[cobra.FlagSetByCobraAnnotation] != nil {
				f.Usage = "show the " + f.Name
			}
		})
		return usage(cmd)
	}
}

// misuse adds where to find help to an error in the command line.
func misuse(cmd *cobra.Command, err error) error {
	return usagef("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
}

// arguments checks a command's arguments against its Use line, such as
// "fork SESSION [NAME]" or "install NAME...".
func arguments(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	switch {
	case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
		return fmt.Errorf("%s is missing; usage: %s", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
	case len(args) <= len(names) || strings.Contains(cmd.Use, "..."):
		return nil
	case cmd.HasSubCommands():
		return unknownCommand(cmd, args)
	}
	return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
}

func subcommands(parent *cobra.Command) (known []string) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			known = append(known, cmd.Name())
		}
	}
	return known
}

func unknownCommand(parent *cobra.Command, args []string) error {
	known := subcommands(parent)
	otherwise := "use " + oneOf(known)
	if !parent.HasParent() {
		if advice := insteadOf(args[0]); advice != "" {
			return fmt.Errorf("unknown command %q; %s", args[0], advice)
		}
		otherwise = "to send it as a prompt: reins run " + console.Quote(strings.Join(args, " "))
	}
	return fmt.Errorf("unknown command %q%s", args[0], suggest(args[0], known, otherwise))
}

// insteadOf says what takes the place of a command that other tools have.
func insteadOf(command string) string {
	switch command {
	case "version":
		return "use reins --version"
	case "login", "auth":
		return "each agent has its own login, and `reins harnesses` gives the command"
	case "list", "ls", "ps", "status":
		return "`reins sessions` lists conversations, and `reins harnesses` agents"
	case "resume":
		return "go on with this folder's latest session: reins chat --continue"
	}
	return ""
}

// suggest returns the end of an error about a word that is not among those known.
func suggest(word string, known []string, otherwise string) string {
	return "; " + phrase.Suggest(word, known, otherwise)
}
