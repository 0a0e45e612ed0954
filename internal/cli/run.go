package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

// The values of --on-request.
const (
	onRequestDeny = "deny"
	onRequestWait = "wait"
)

// runFlags are the flags of `reins run`.
type runFlags struct {
	target
	settings          reins.Settings
	schema            string
	attach            []string
	format, onRequest string
	timeout, keep     duration
	detach            bool
	// otherwise is the prompt if none is given.
	otherwise string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PROMPT...]",
		Short: "Send a prompt to an agent",
		Long: `Send a prompt to an agent. The answer goes to stdout, and all else to stderr.

Piped input joins the prompt. Give - as an argument to wait for a slow pipe.
Ctrl-C cancels the run, and a second one kills it.

A session keeps its expert or team, harness, model, effort, fallbacks, mode,
instructions, added folders and permission, unless that is auto. Other flags
hold for one run.

Exit codes: 0 done, 1 failed, 2 usage or config, 3 timed out, 4 harness missing
or logged out, 5 denied with nobody to ask, 6 rate limited, 130 cancelled.`,
		Example: `  reins run "why does TestParse fail?"
  git diff | reins run --permission readonly "review this"
  reins run -s fix --allow edit --allow 'shell:go test *' "fix the test"
  reins run -s fix --harness codex "check that fix"   # switch agents
  reins run --scripted "write hello.txt hi"           # needs no account`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			return a.run(ctx, rt, &f, args)
		}),
	}
	a.runFlags(cmd, &f)
	return cmd
}

func (a *app) runFlags(cmd *cobra.Command, f *runFlags) {
	flags, s := cmd.Flags(), &f.settings
	a.promptFlags(cmd, f, &f.onRequest)
	flags.StringVar(&f.schema, "schema", "", "answer in JSON that fits this schema: a `file`, or JSON")
	formatFlag(cmd, &f.format, formatText, formatJSON, formatQuiet)
	flags.BoolVar(&s.Raw, "raw", false, "log the harness's own messages too")
	flags.BoolVar(&s.NativeTools, "native-tools", false, "keep the agent's own plan, question, subagent and skill tools")

	flags.VarP(&f.timeout, "timeout", "t", "fail the run after this long")
	flags.BoolVarP(&f.detach, "detach", "d", false, "run in the background; print the session and run ids")
	flags.Var(&f.keep, "keep", "keep the harness warm until it has been idle this long")
	a.scriptedFlag(cmd)
	completeFlag(cmd, "schema", completeFiles)
}

// promptFlags adds the flags that say where a prompt goes, and how it is run.
func (a *app) promptFlags(cmd *cobra.Command, f *runFlags, onRequest *string) {
	flags, s := cmd.Flags(), &f.settings
	flags.SortFlags = false
	flags.StringVarP(&s.Harness, "harness", "H", "", "the agent's `name`; on an existing session, a switch")
	a.roleFlags(cmd, f)
	flags.StringVarP(&f.name, "session", "s", "", "the session's `name` or id; a name is created if absent")
	flags.BoolVarP(&f.latest, "continue", "c", false, "continue the latest session in this folder")
	flags.StringVarP(&s.Model, "model", "m", "", "the model's `name`, as reins models lists it")
	flags.StringVar(&s.Effort, "effort", "", "the reasoning `level`, in the harness's own words")
	flags.StringVarP(&f.dir, "dir", "C", "", "the `folder` to work in, instead of this one")
	flags.BoolVarP(&f.worktree, "worktree", "w", false, "give a new session its own git worktree and branch")
	enumFlag(cmd, &s.Mode, "mode", "", "the `kind` of work", string(reins.ModeAgent), string(reins.ModePlan), string(reins.ModeAnswer))
	rightsFlags(cmd, s, onRequest)
	a.failoverFlags(cmd, s)
	budgetFlags(cmd, s)

	flags.StringArrayVarP(&f.attach, "attach", "a", nil, "send an image or a `file` (repeatable)")
	flags.StringVar(&s.Instructions, "instructions", "", "add `text`, or @FILE, to the agent's instructions")

	completeFlag(cmd, "harness", a.completeHarnesses)
	completeFlag(cmd, "session", a.completeSessions)
	completeFlag(cmd, "model", a.completeModels(f))
	completeFlag(cmd, "effort", a.completeEfforts(f))
	completeFlag(cmd, "attach", completeFiles)
	completeFlag(cmd, "dir", completeFolders)
	cmd.Args = func(cmd *cobra.Command, _ []string) error {
		switch {
		case flags.Changed("session") && f.name == "":
			return errors.New("--session is empty; give it a name, or leave it out")
		case f.latest && f.name != "":
			return errors.New("--session and --continue both choose the session; keep one")
		case a.scripted && f.keep > 0:
			return errors.New("a scripted harness cannot be reused; leave out --keep")
		}
		return nil
	}
}

// rightsFlags adds the flags that say what a run may do, and --on-request unless onRequest is nil.
func rightsFlags(cmd *cobra.Command, s *reins.Settings, onRequest *string) {
	flags := cmd.Flags()
	enumFlag(cmd, &s.Permission, "permission", "p", "the permission `mode`",
		string(reins.Ask), string(reins.Auto), string(reins.NoShell), string(reins.ReadOnly))
	flags.StringArrayVar(&s.Allow, "allow", nil, "allow a `rule`, KIND or KIND:PATTERN (repeatable)")
	flags.StringArrayVar(&s.Deny, "deny", nil, "deny a `rule`, which wins over --allow (repeatable)")
	flags.StringArrayVar(&s.AddDirs, "add-dir", nil, "add a `folder` to the workspace (repeatable)")
	if onRequest != nil {
		enumFlag(cmd, onRequest, "on-request", "", "the `action` on an approval, question or plan", onRequestDeny, onRequestWait)
	}
	flags.BoolVar(&s.Trust, "trust", false, "let the project's hooks, plugins and MCP commands run")
	flags.BoolVar(&s.BestEffort, "best-effort", false, "run even if the harness cannot keep the permissions or the budget")
	flags.BoolVar(&s.NoUserConfig, "no-user-config", false, "leave out your harness settings, but not your login")
	completeFlag(cmd, "allow", completeRules)
	completeFlag(cmd, "deny", completeRules)
	completeFlag(cmd, "add-dir", completeFolders)
}

func (a *app) run(ctx context.Context, rt *reins.Runtime, f *runFlags, args []string) error {
	p, err := a.prompt(ctx, rt, f, args)
	if err != nil {
		return err
	}
	s, err := f.find(ctx, rt)
	if err != nil {
		return err
	}
	if p.Settings.Harness, err = a.castRole(ctx, rt, f.dir, p.Settings, s); err != nil {
		return err
	}
	if s, err = f.prepare(ctx, rt, s, p.Settings); err != nil {
		return err
	}
	if usual := rt.Defaults().Permission; p.Settings.Permission == "" && s.info.Settings.Permission == reins.Auto && usual != reins.Auto {
		// An editor or a browser chose it, and shows it before a prompt is sent. Here nothing does.
		p.Settings.Permission = usual
		a.warn("This session is on auto elsewhere, but this run uses " + string(usual) + ". Pass --permission auto to have it here.")
	}

	w := a.newWatcher(s, f.format, p.Schema != nil)
	if f.onRequest != onRequestDeny && !f.detach {
		w.askOnTerminal()
	}
	p.Wait = w.decide != nil || f.onRequest == onRequestWait || f.detach && f.onRequest == ""
	w.waits = p.Wait
	defer a.worktreeHint(s)
	if !f.detach && f.keep == 0 {
		run, err := s.Submit(ctx, p)
		if err != nil {
			return err
		}
		return w.watchToEnd(ctx, run)
	}

	id, release, err := a.delegate(ctx, errand{Session: s.ID(), Prompt: p, Keep: time.Duration(f.keep), Tied: !f.detach})
	if err != nil {
		return err
	}
	defer release()
	if f.detach {
		return a.announce(s, id, f.format)
	}
	return w.watchToEnd(ctx, s.Run(id))
}

// announce says where a detached run can be found.
func (a *app) announce(s *session, run, format string) error {
	if format == formatJSON {
		return a.printJSON(struct {
			Session string `json:"session"`
			Run     string `json:"run"`
		}{s.ID(), run})
	}
	a.Out.Line(console.Plain(s.ID() + " " + run))
	if format == formatText {
		a.hint("Running in the background. Follow it: reins sessions show --follow " + s.ref())
	}
	return nil
}
