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
	"github.com/reins/reins/internal/config"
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
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if nearest := config.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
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
	switch {
	case parent.HasParent():
	case args[0] == "version":
		return errors.New(`unknown command "version"; use reins --version`)
	default:
		otherwise = "to send it as a prompt: reins run " + console.Quote(strings.Join(args, " "))
	}
	return fmt.Errorf("unknown command %q%s", args[0], suggest(args[0], known, otherwise))
}

// suggest returns the end of an error about a word that is not among those known.
func suggest(word string, known []string, otherwise string) string {
	if nearest := config.Nearest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; " + otherwise
}
