package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
)

var decisions = []string{
	string(event.AllowOnce), string(event.AllowSession), string(event.AllowAlways), string(event.Accept), string(event.Deny),
}

func isDecision(word string) bool { return slices.Contains(decisions, strings.ToLower(word)) }

func (a *app) answerCommand() *cobra.Command {
	var reason, format string
	completeDecisions := cobra.FixedCompletions(decisions, cobra.ShellCompDirectiveNoFileComp)
	cmd := &cobra.Command{
		Use:   "answer SESSION [REQUEST] [DECISION] [ANSWER...]",
		Short: "Answer an approval, a question or a plan",
		Long: `Answer an approval with once, session, always or deny, and a plan with accept
or deny. Answer questions with accept and one ANSWER for each, or decline with
deny. An ANSWER is an option's number or label, several of them with commas,
your own words, or "" to skip.

With no REQUEST, the answer goes to the one that is waiting. With no DECISION,
what is waiting is shown.`,
		Example: `  reins answer fix        # what does it want?
  reins answer fix once
  reins answer fix accept 2 "call it v2"
  reins answer fix deny --reason "use make test"`,
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions, completeDecisions, completeDecisions),
		RunE: a.withSession(func(ctx context.Context, s *session, args []string) error {
			var id, decision string
			if len(args) > 0 && strings.HasPrefix(args[0], "req_") || len(args) > 1 && !isDecision(args[0]) && isDecision(args[1]) {
				id, args = args[0], args[1:]
			}
			if len(args) > 0 {
				if !isDecision(args[0]) {
					return usagef("%q is not a decision; use %s. The answers to questions follow accept", args[0], oneOf(decisions))
				}
				decision, args = strings.ToLower(args[0]), args[1:]
			}
			if len(args) > 0 && decision != string(event.Accept) {
				return usagef("unexpected argument %q; only accept takes answers, and deny takes --reason", args[0])
			}
			if reason != "" && decision != string(event.Deny) {
				return usagef("--reason goes with deny; to tell the agent anything else, use `reins steer`")
			}
			if decision == "" {
				return a.listRequests(ctx, s, format)
			}
			return a.answer(ctx, s, id, reins.Reply{Decision: event.Decision(decision), Reason: reason}, args)
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`text` that tells the agent why it is denied")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) listRequests(ctx context.Context, s *session, format string) error {
	requests, err := s.Requests(ctx)
	switch {
	case err != nil:
		return err
	case format == formatJSON:
		return a.printJSON(requests)
	case len(requests) == 0:
		a.hint("No request is waiting.")
	}
	transcript := render.Transcript{Answers: a.Out, Activity: a.Out, Dir: s.info.Dir, Flow: s.isFlow()}
	for _, r := range requests {
		transcript.Request(r)
		a.Out.Line(answerHint(s, r)...)
	}
	return nil
}

func (a *app) answer(ctx context.Context, s *session, id string, reply reins.Reply, typed []string) error {
	requests, err := s.Requests(ctx)
	switch {
	case err != nil:
		return err
	case len(requests) == 0 && s.isFlow() && !s.busy():
		return fmt.Errorf("flow %s is not running, so nothing waits; if it has not completed, `reins flow resume %[1]s` asks again", s.ref())
	case id != "":
	case len(requests) == 0:
		return fmt.Errorf("no request is waiting in session %s", s.ref())
	case len(requests) > 1:
		return usagef("%d requests are waiting; name one of those that `reins answer %s` lists", len(requests), s.ref())
	default:
		id = requests[0].ID
	}
	if reply.Decision == event.Accept {
		if i := slices.IndexFunc(requests, func(r event.RequestOpened) bool { return r.ID == id }); i < 0 {
			return usagef("no request %q is waiting; `reins answer %s` lists those that are", id, s.ref())
		} else if reply.Answers, err = parseAnswers(requests[i].Fields, typed); err != nil {
			return usagef("%v", err)
		}
	}
	err = s.Answer(ctx, id, reply)
	if errors.Is(err, reins.ErrNotFound) {
		return usagef("there is no request %q; `reins answer %s` lists those that wait", id, s.ref())
	} else if err == nil {
		a.tell("Answered %s: %s.", id, reply.Decision)
	}
	return err
}
