// Package cli is the reins command.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cli/console"
)

// An app is one invocation of the command.
type app struct {
	*console.Console
	drivers []driver.Driver
	// insisted is closed by the second signal. The first ends the command's context.
	insisted <-chan struct{}
	// parsed is set once the command line has been accepted.
	parsed bool
	// scripted puts the scripted model behind the runtime's harnesses.
	scripted bool
	// database is that of the flag, and may hold a password.
	database string
	// limits replace those of config.
	limits reins.Limits
	// logger, if set, gets the runtime's diagnostics.
	logger *slog.Logger
	// parting is a hint for the very end, after any error.
	parting string
}

// Main runs the command with these arguments, and returns its exit code.
func Main(args []string) int { return (&app{drivers: harness.All()}).main(args) }

// Commands returns the tree of commands, to be described and not run.
func Commands() *cobra.Command {
	return (&app{Console: console.Standard(), drivers: harness.All()}).rootCommand()
}

func (a *app) main(args []string) int {
	ctx, insisted := trapSignals()
	a.Console, a.insisted = console.Standard(), insisted
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := missingDash(root, args)
	if err == nil {
		cmd, err = root.ExecuteContextC(ctx)
	}
	if err != nil && !a.parsed {
		err = misuse(cmd, err)
	}
	if unwritten := a.Flush(); err == nil {
		err = unwritten
	}
	return a.report(ctx, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reins",
		Short: "One conversation across coding agents",
		Long: `Reins runs coding agents such as Claude Code, Codex and Gemini CLI behind one
interface. A conversation can move between them, under one set of permissions
and in one log.`,
		Example: `  reins demo                                # see it work, with no account
  reins                                     # chat in this terminal
  reins run "why does TestParse fail?"
  reins run -c --harness codex "now fix it" # same conversation, another agent`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	a.databaseFlag(root)
	root.PersistentPreRunE = checkDatabase
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetVersionTemplate("reins {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlag)
	root.SetUsageFunc(tidyUsage(root.UsageFunc()))
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Work:", a.chatCommand(), a.runCommand(), a.continueCommand(), a.answerCommand(), a.steerCommand(), a.cancelCommand(),
		a.flowCommand(), a.scheduleCommand(), a.compareCommand())
	group("Serve:", a.webCommand(), a.serveCommand(), a.nodesCommand(), a.tokensCommand(), a.acpCommand())
	group("Review changes:", a.diffCommand(), a.undoCommand(), a.worktreeCommand())
	group("Look back:", a.sessionsCommand(), a.importCommand(), a.usageCommand(), a.eventsCommand(), a.artifactsCommand())
	group("Set up:", a.demoCommand(), a.doctorCommand(), a.initCommand(), a.harnessesCommand(), a.featuresCommand(), a.probeCommand(), a.modelsCommand(),
		a.installCommand(), a.trustCommand(), a.expertsCommand(), a.skillsCommand(), a.mcpCommand(), a.storeCommand())
	root.AddCommand(a.keeperCommand())
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if !cmd.Runnable() {
			onlyGroups(cmd)
		}
	}
	root.Args, root.RunE = arguments, a.chatOrHelp
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = knownTopic
	}
	return root
}

// knownTopic refuses help on words that name no command.
func knownTopic(help *cobra.Command, words []string) error {
	cmd, rest, err := help.Root().Find(words)
	if err != nil || len(rest) == 0 || !cmd.HasSubCommands() {
		return err
	}
	known := subcommands(cmd)
	return fmt.Errorf("there is no help on %q%s", rest[0], suggest(rest[0], known, "use "+oneOf(known)))
}

// onlyGroups makes cmd print its help, and refuse a word that names no command of it.
func onlyGroups(cmd *cobra.Command) {
	cmd.Args = arguments
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

// release is set by the linker for an archive, whose name it must match.
var release string

func version() string {
	var stamped string
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	return cmp.Or(release, stamped, "(devel)")
}

type runE = func(*cobra.Command, []string) error

// withRuntime makes a command's action of work, which gets an open runtime.
func (a *app) withRuntime(work func(ctx context.Context, rt *reins.Runtime, args []string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		a.parsed = true
		return a.open(cmd.Context(), func(rt *reins.Runtime) error { return work(cmd.Context(), rt, args) })
	}
}

// withSession is [app.withRuntime] for a command whose first argument names a
// session. Work gets the other arguments.
func (a *app) withSession(work func(ctx context.Context, s *session, args []string) error) runE {
	return a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
		s, err := findSession(ctx, rt, args[0])
		if err != nil {
			return err
		}
		return work(ctx, s, args[1:])
	})
}

// open calls work with the user's runtime.
func (a *app) open(ctx context.Context, work func(*reins.Runtime) error) error {
	if !a.scripted {
		return a.openWith(ctx, reins.Options{Database: a.database}, work)
	}
	data, err := dataDir()
	if err != nil {
		return err
	}
	// The home lasts, so that a harness can resume its own sessions.
	stage, err := newStage(data, filepath.Join(data, "scripted"))
	if err != nil {
		return err
	}
	defer stage.model.Close()
	return a.openWith(ctx, reins.Options{Database: a.scriptedDatabase(), Harnesses: stage.harnesses, OnlyFallbacks: scriptableNames()}, work)
}

func (a *app) openWith(ctx context.Context, opts reins.Options, work func(*reins.Runtime) error) error {
	opts.Drivers, opts.Limits, opts.Logger = a.drivers, a.limits, a.logger
	rt, err := reins.Open(ctx, opts)
	if err != nil {
		return err
	}
	if process := backstage.Of(rt).Process; process != nil { // or a silent database would outlast Ctrl-C
		defer context.AfterFunc(ctx, process.WindDown)()
	}
	err = work(rt)
	_ = a.Flush() // a harness may be slow to stop; Main has the error
	if closing := rt.Close(); err == nil {
		return closing
	}
	return err
}
