package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
)

// carryOn is the prompt of a script that gives none.
const carryOn = "Carry on from where the conversation stopped."

func (a *app) continueCommand() *cobra.Command {
	var f runFlags
	var from string
	cmd := &cobra.Command{
		Use:   "continue HARNESS [PROMPT...]",
		Short: "Carry on your latest conversation, from whichever CLI, in this agent",
		Long: `Take the session that was used last in this folder, in whichever agent's own CLI,
and carry on in HARNESS. It is imported as by reins import, and the prompt is
run as by reins run. With no prompt, a terminal opens the chat, and anywhere else
the agent is told to carry on.`,
		Example: `  reins continue codex                  # Claude Code has hit its limit, say
  reins continue gemini "finish the tests" --allow edit
  reins continue codex --from claude -s fix`,
		ValidArgsFunction: byPosition(a.completeHarnesses),
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			f.settings.Harness = args[0]
			f.source = func() (*session, error) {
				return a.takeLatest(ctx, rt, reins.ImportOptions{Dir: f.dir, Harness: from, Name: f.name}, f.format)
			}
			if len(args) == 1 && a.canChat() && f.format == formatText && !f.detach && f.schema == "" {
				return a.chat(ctx, rt, &f, nil)
			}
			f.otherwise = carryOn
			return a.run(ctx, rt, &f, args[1:])
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&from, "from", "", "take the latest of the agent of this `name` only")
	a.runFlags(cmd, &f)
	flags.Lookup("session").Usage = "give the session this `name`"
	flags.Lookup("harness").Hidden, flags.Lookup("continue").Hidden = true, true
	completeFlag(cmd, "from", a.completeHarnesses)
	checkFlags := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case flags.Changed("harness"):
			return errors.New("the harness to carry on in is the first argument; for the one to take from, use --from")
		case len(args) > 0 && args[0] == "":
			return errors.New("HARNESS is empty; name the agent to carry on in")
		}
		if err := arguments(cmd, args); err != nil {
			return err
		}
		return checkFlags(cmd, args)
	}
	return cmd
}

// takeLatest imports the latest native session, and says which that was.
func (a *app) takeLatest(ctx context.Context, rt *reins.Runtime, opts reins.ImportOptions, format string) (*session, error) {
	done, s, err := a.importSession(ctx, rt, opts)
	if errors.Is(err, reins.ErrBusy) {
		return nil, fmt.Errorf("the latest conversation is going on in Reins now; queue a prompt with `reins run -s %s`", done.Session.ID())
	}
	if err == nil && format == formatText {
		a.hint(importSummary(done, s))
	}
	return s, err
}
