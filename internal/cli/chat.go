package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/chat"
	"github.com/reins/reins/internal/probe"
)

func (a *app) chatCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "chat [PROMPT...]",
		Short: "Talk with an agent in this terminal",
		Long: `Talk with an agent in this terminal, as reins alone does. Type /help there for
its commands and keys.

The session is the same one that the browser and other terminals see: any of
them can send to it and answer its requests.`,
		Example: `  reins chat "why does TestParse fail?"
  reins chat -c                         # go on with this folder's latest session
  reins chat -s fix --harness codex
  reins chat --scripted                 # needs no account`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			return a.chat(ctx, rt, &f, args)
		}),
	}
	a.promptFlags(cmd, &f, nil)
	cmd.Flags().BoolVar(&f.settings.NativeTools, "native-tools", false, "keep the agent's own plan, question, subagent and skill tools")
	a.scriptedFlag(cmd)
	return cmd
}

// chatOrHelp is what reins does without a command.
func (a *app) chatOrHelp(root *cobra.Command, args []string) error {
	if !a.canChat() {
		return root.Help()
	}
	return a.chatCommand().RunE(root, args)
}

func (a *app) canChat() bool {
	return a.Out.Terminal() && term.IsTerminal(int(os.Stdin.Fd())) && os.Getenv("TERM") != "dumb"
}

func (a *app) chat(ctx context.Context, rt *reins.Runtime, f *runFlags, args []string) error {
	if !a.canChat() {
		return usagef("a chat needs a terminal for its input and output; in a script or a pipe, use `reins run`")
	}
	opts, err := a.chatOptions(ctx, rt, f, strings.Join(args, " "))
	if exitCode(err) == exitNoHarness && !a.scripted {
		a.parting = "Run one of those, then `reins` again. To look around with no account: reins chat --scripted"
	}
	if err != nil {
		return err
	}
	a.Err.Gap()
	left, err := chat.Run(ctx, opts)
	if left != nil {
		a.parting = "Resume: reins chat" + a.scriptedArg() + " -s " + reference(*left)
	}
	if errors.Is(err, context.Canceled) { // the terminal has hung up, unless there was a signal
		return &exitError{code: exitCancelled}
	}
	return err
}

// chatOptions finds or creates the session, and gives it the settings that it keeps.
func (a *app) chatOptions(ctx context.Context, rt *reins.Runtime, f *runFlags, text string) (opts chat.Options, err error) {
	opts = chat.Options{Runtime: rt, Color: a.Out.Color(), Reference: reference}
	if a.scripted {
		opts.Scripted = scriptableNames()
	}
	if opts.Claims, err = a.claims(); err != nil {
		return opts, err
	}
	data, err := dataDir()
	if err != nil {
		return opts, err
	}
	opts.History = filepath.Join(data, "chat-history")
	p, err := f.prompt()
	if err != nil {
		return opts, err
	}
	p.Text = cmp.Or(text, "none yet")
	if err := rt.Check(p); err != nil {
		return opts, usagef("%v", err)
	}
	found, err := f.find(ctx, rt)
	if err != nil {
		return opts, err
	}
	if p.Settings.Harness, err = a.castRole(ctx, rt, f.dir, p.Settings, found); err != nil {
		return opts, err
	}
	s, err := f.prepare(ctx, rt, found, p.Settings)
	if err != nil {
		return opts, err
	}
	opts.Session, opts.Fresh = s.Session, found == nil
	opts.First = reins.Prompt{Text: text, Attachments: p.Attachments, Settings: passing(p.Settings)}
	if run := p.Settings; run.Expert+run.Team != "" {
		if err := s.Configure(ctx, func(saved *reins.Settings) { saved.Expert, saved.Team = run.Expert, run.Team }); err != nil {
			return opts, err
		}
	}
	// The harness goes before the model, as a change of it brings back the model that it had.
	if err := s.Configure(ctx, func(saved *reins.Settings) { saved.Harness = cmp.Or(p.Settings.Harness, saved.Harness) }); err != nil {
		return opts, err
	}
	return opts, s.Configure(ctx, func(saved *reins.Settings) {
		saved.Model, saved.Effort = cmp.Or(p.Settings.Model, saved.Model), cmp.Or(p.Settings.Effort, saved.Effort)
	})
}

// claims returns a way to look up what a harness can do, which starts nothing.
func (a *app) claims() (func(string) map[driver.Feature]driver.Claim, error) {
	bench, err := probe.Open(a.drivers, harness.Evidence(), nil)
	return func(name string) map[driver.Feature]driver.Claim {
		subject, err := bench.Subject(name)
		if err != nil { // a run says what is wrong with it
			return nil
		}
		return subject.About.Claims
	}, err
}

// passing returns the settings that no session keeps, and so hold until the chat ends.
func passing(s reins.Settings) reins.Settings {
	if s.Permission != reins.Auto {
		s.Permission = ""
	}
	s.Expert, s.Team = "", ""
	s.Harness, s.Model, s.Effort, s.Mode, s.Instructions, s.AddDirs = "", "", "", "", "", nil
	return s
}
