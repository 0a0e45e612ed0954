package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/acpagent"
)

func (a *app) acpCommand() *cobra.Command {
	var s reins.Settings
	var onRequest string
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be the agent of an editor, such as Zed or a JetBrains IDE",
		Long: `Speak the Agent Client Protocol on stdio, for an editor to start. The editor
gets every harness, and the same sessions as the terminal and the browser.

The harness, model, effort, mode and permission are those of a new session, and
can be changed in the editor. Other flags hold for every prompt.

Approvals, questions and plans go to the editor, unless --on-request is given.`,
		Example: `  In Zed's settings:
  "agent_servers": {"Reins": {"type": "custom", "command": "reins", "args": ["acp"]}}

  acpx --agent "reins acp --scripted" exec "say hello"   # needs no account`,
		Args: arguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.parsed = true; term.IsTerminal(int(os.Stdin.Fd())) {
				return cmd.Help()
			}
			return a.open(cmd.Context(), func(rt *reins.Runtime) error { return a.serveEditor(cmd.Context(), rt, s, onRequest) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.Harness, "harness", "H", "", "the agent's `name`")
	flags.StringVarP(&s.Model, "model", "m", "", "the model's `name`, as reins models lists it")
	flags.StringVar(&s.Effort, "effort", "", "the reasoning `level`, in the harness's own words")
	enumFlag(cmd, &s.Mode, "mode", "", "the `kind` of work", string(reins.ModeAgent), string(reins.ModePlan), string(reins.ModeAnswer))
	rightsFlags(cmd, &s, &onRequest)
	flags.BoolVar(&s.NativeTools, "native-tools", false, "keep the agent's own plan, question, subagent and skill tools")
	a.scriptedFlag(cmd)
	completeFlag(cmd, "harness", a.completeHarnesses)
	return cmd
}

func (a *app) serveEditor(ctx context.Context, rt *reins.Runtime, s reins.Settings, onRequest string) error {
	if err := rt.Check(reins.Prompt{Text: "?", Settings: s}); err != nil {
		return err
	}
	data, err := dataDir()
	if err != nil {
		return err
	}
	opts := acpagent.Options{
		Session:   reins.Settings{Harness: s.Harness, Model: s.Model, Effort: s.Effort, Permission: s.Permission, Mode: s.Mode},
		Harnesses: rt.Harnesses(), Cast: a.castOnce(), Wait: onRequest != onRequestDeny, Ask: onRequest == "",
		Dir: filepath.Join(data, "acp"), Version: version(), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	s.Harness, s.Model, s.Effort, s.Permission, s.Mode = "", "", "", "", "" // or they would undo the editor's pickers
	if opts.Run = s; a.scripted {
		opts.Harnesses, opts.Dir = scriptableNames(), filepath.Join(opts.Dir, "scripted")
	}
	return acpagent.Serve(ctx, rt, os.Stdin, os.Stdout, opts)
}

// castOnce returns [app.castHarness] for concurrent use, which readies each harness once.
func (a *app) castOnce() func(context.Context, string) (string, error) {
	var casting sync.Mutex
	var cast sync.Map
	return func(ctx context.Context, name string) (string, error) {
		if _, ok := cast.Load(name); ok {
			return name, nil
		}
		casting.Lock()
		defer casting.Unlock()
		name, err := a.castHarness(ctx, name, nil)
		if err == nil {
			cast.Store(name, true)
		}
		return name, err
	}
}
