package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/reinstest"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See one conversation move between two real agents, with no account",
		Long: `See one conversation move between two real agents, with no account.

The agents are installed in Reins's data folder if absent, which needs Node.js
and npm. They talk to a scripted model on this machine, and work in a scratch
repository with a home of their own. Both are deleted afterwards.

You answer the approvals. Without a terminal, the demo allows them itself.`,
		Args: arguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.parsed, a.scripted = true, true
			return a.demo(cmd.Context())
		},
	}
}

func (a *app) demo(ctx context.Context) error {
	data, err := dataDir()
	if err != nil {
		return err
	}
	cast := scriptable()[:2]
	a.Out.Line(console.Bold(fmt.Sprintf("One conversation across %s and %s", cast[0].Title, cast[1].Title)))
	a.Out.Line(console.Plain("The agents and their edits are real. "), console.Yellow("The model is scripted:"))
	a.Out.Line(console.Plain("its words were written in advance, and no account is used."))
	for _, about := range cast {
		if err := errors.Join(a.Flush(), a.installOwn(ctx, data, about)); err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp(data, "demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "greeter")
	if err := makeRepository(dir); err != nil {
		return err
	}
	stage, err := newStage(data, filepath.Join(scratch, "home"))
	if err != nil {
		return err
	}
	defer stage.model.Close()

	// With its own store, it neither heeds the user's config nor joins their sessions.
	opts := reins.Options{Home: filepath.Join(scratch, "reins"), Database: reins.NoDatabase, Harnesses: stage.harnesses}
	return a.openWith(ctx, opts, func(rt *reins.Runtime) error {
		created, err := rt.NewSession(ctx, reins.SessionOptions{Dir: dir, Settings: reins.Settings{Harness: cast[0].Name}})
		if err != nil {
			return err
		}
		s, err := describe(ctx, rt, created)
		if err != nil {
			return err
		}
		scenes := demoScenes(s.info.Dir, cast[0], cast[1])
		for i, scene := range scenes {
			a.Out.Gap()
			a.Out.Line(console.Cyan(fmt.Sprintf("━━ %d/%d ", i+1, len(scenes))), console.Bold(scene.title))
			if err := a.play(ctx, s, stage.model, scene); err != nil {
				return err
			}
		}
		a.epilogue(s.info.Dir, stage.model, scenes, cast)
		return nil
	})
}

func (a *app) play(ctx context.Context, s *session, model *reinstest.Server, sc scene) error {
	w := a.newReplayer(s)
	if a.Out.Terminal() && term.IsTerminal(int(os.Stdin.Fd())) {
		w.askOnTerminal()
	}
	person := w.decide
	w.decide = func(ctx context.Context, r event.RequestOpened) (reply reins.Reply, err error) {
		if person == nil {
			a.Out.Line(console.Dim("  There is no terminal, so the demo answers for you."))
			reply.Decision = event.AllowOnce
		} else if reply, err = person(ctx, r); err != nil {
			return reply, err
		}
		if reply.Decision.Allows() {
			model.Script(reinstest.Say(sc.allowed).Paced(wordPause))
		} else {
			model.Script(reinstest.Say("You said no, so I changed nothing.").Paced(wordPause))
		}
		return reply, nil
	}
	model.Script(sc.steps...)
	run, err := s.Submit(ctx, reins.Prompt{Text: sc.prompt, Wait: true, Settings: reins.Settings{Harness: sc.harness}})
	if err != nil {
		return err
	}
	return w.watch(ctx, run)
}

// epilogue shows what is on disk and what the model was sent, which no script decides.
func (a *app) epilogue(dir string, model *reinstest.Server, scenes []scene, cast []driver.Description) {
	a.Out.Gap()
	a.Out.Line(console.Cyan("━━ "), console.Bold("What really happened"))
	a.Out.Gap()
	for _, name := range []string{demoGreeting, demoChangelog} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			a.Out.Line(console.Plain(name+" holds: "), console.Green(console.OneLine(string(text))))
		} else {
			a.Out.Line(console.Plain(name + " was not written."))
		}
	}
	requests, once := model.Requests(), 0
	for _, sc := range scenes {
		if len(requests) > 0 && requests[len(requests)-1].Count(sc.prompt) == 1 {
			once++
		}
	}
	a.Out.Line(console.Plain(fmt.Sprintf("The last request to the model held %d of the %d prompts, once each.", once, len(scenes))))
	a.Out.Gap()
	a.Out.Line(console.Cyan("━━ "), console.Bold("Next"))
	a.Out.Gap()
	for _, next := range [][2]string{
		{`reins run --scripted "write hi.txt hello"`, "try it here, still with no account"},
		{"reins harnesses", "see which agents are logged in"},
		{`reins run "explain this project"`, "use a real model"},
		{fmt.Sprintf(`reins run -c -H %s "check that"`, cast[1].Name), "and switch"},
	} {
		a.Out.Line(console.Plain(fmt.Sprintf("%-43s", next[0])), console.Dim("# "+next[1]))
	}
}
