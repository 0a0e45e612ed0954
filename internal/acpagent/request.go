package acpagent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

// markup is what could hide a part of a title from view, as editors may read it as Markdown.
const markup = "<[&`*\\"

// errTurnCancelled is an editor's answer to every request of a turn that it cancels.
var errTurnCancelled = errors.New("the turn was cancelled")

// A request is one that is open in the log.
type request struct {
	event.RequestOpened
	// to is the editor's session, and card the id of the call that shows the request there.
	to, card string
	// fields are that card's.
	fields object
	// withdraw takes the request back from the editor, and waits until it has been.
	withdraw func()
}

// A button is one of the answers to a session/request_permission.
type button struct {
	ID    string `json:"optionId"`
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	reply reins.Reply
}

func decides(d event.Decision, name, kind string) button {
	return button{string(d), name, kind, reins.Reply{Decision: d}}
}

func (n *narrator) requestOpened(e event.Event, opened event.RequestOpened) {
	if opened.Agent != "" { // a copy, of which the subagent's own narrator has the original
		return
	}
	r := &request{RequestOpened: opened, to: n.to, card: opened.ID, withdraw: func() {}}
	switch r.Kind {
	case event.Approval:
		if r.fields = n.approvalCard(e, opened); r.Tool.ID != "" {
			r.card = cardID(e, r.Tool.ID)
		}
	case event.Plan:
		r.fields = object{"title": n.attribute(e, "Plan"), "kind": kindSwitch, "content": []object{content(text(r.Plan))}}
	default:
		r.fields = object{
			"title": oneLine(n.attribute(e, questionTitle(r.Fields))), "kind": kindOther,
			"content": []object{content(text(questionText(r.Fields, nil)))},
		}
	}
	r.fields["status"], n.requests[r.ID] = statusPending, r
	n.put(e, r.card, maps.Clone(r.fields))

	// A client that approves all it is asked has that say over its own runs only.
	if t := n.turnOf(e); t != nil && n.session.agent.Ask {
		n.ask(t, r)
	} else if !n.replaying && (t == nil || n.session.agent.Wait) {
		n.notice(e, information, fmt.Sprintf("This waits for an answer in the browser, or from `reins answer %s`.", n.session.ID()))
	}
}

// approvalCard holds all that the person decides on, with nothing cut or hidden.
func (n *narrator) approvalCard(e event.Event, r event.RequestOpened) object {
	fields, _ := n.describe(e, r.Tool, statusPending)
	contents, _ := fields["content"].([]object)
	title, _ := fields["title"].(string)
	whole := console.Reveal(strings.Join(render.Subjects(n.session.opened.Dir, r.Tool), "\n"))
	if !strings.Contains(title, whole) || strings.ContainsAny(whole, markup) {
		contents = append([]object{content(text(render.Fence("", whole)))}, contents...)
	}
	if len(r.Grants) > 0 {
		contents = append(contents, content(text("A lasting answer allows:\n"+render.Fence("", console.Reveal(strings.Join(r.Grants, "\n"))))))
	}
	fields["content"] = contents
	return fields
}

// ask puts a request to the editor until it is settled, here or anywhere else.
func (n *narrator) ask(t *turn, r *request) {
	s, log := n.session, n.log
	open, settle := context.WithCancel(t.wanted)
	asked := make(chan struct{})
	r.withdraw = func() {
		settle()
		<-asked
	}
	started := s.watch(func(ctx context.Context) error {
		defer close(asked)
		reply, err := s.put(open, r)
		switch {
		case errors.Is(err, errTurnCancelled):
			t.cancel()
			return nil
		case open.Err() != nil:
			return nil
		case err != nil: // or the run would wait for ever
			reply = reins.Reply{Decision: event.Deny, Reason: "The user's editor could not put this to them: " + err.Error()}
		}
		if err := log.Answer(ctx, r.ID, reply); !errors.Is(err, reins.ErrAnswered) && !errors.Is(err, reins.ErrNotFound) {
			return err
		}
		return nil
	})
	if !started {
		close(asked)
	}
}

func (s *session) put(ctx context.Context, r *request) (reins.Reply, error) {
	switch r.Kind {
	case event.Question:
		return s.putQuestion(ctx, r)
	case event.Plan:
		return s.offer(ctx, r, decides(event.Accept, "Accept the plan", "allow_once"), decides(event.Deny, "Reject", "reject_once"))
	}
	buttons := []button{decides(event.AllowOnce, "Allow once", "allow_once")}
	if len(r.Grants) > 0 {
		buttons = append(buttons,
			decides(event.AllowSession, "Allow for this session", "allow_always"),
			decides(event.AllowAlways, "Always allow in this project", "allow_always"))
	}
	return s.offer(ctx, r, append(buttons, decides(event.Deny, "Deny", "reject_once"))...)
}

// offer returns the reply of the button that the person presses.
func (s *session) offer(ctx context.Context, r *request, buttons ...button) (reins.Reply, error) {
	call := maps.Clone(r.fields)
	call["toolCallId"] = r.card
	var response struct {
		Outcome struct {
			Outcome string `json:"outcome"`
			Button  string `json:"optionId"`
		} `json:"outcome"`
	}
	params := object{"sessionId": r.to, "toolCall": call, "options": buttons}
	if err := s.agent.call(ctx, "session/request_permission", params, &response); err != nil {
		return reins.Reply{}, err
	}
	if response.Outcome.Outcome == "cancelled" {
		return reins.Reply{}, errTurnCancelled
	}
	i := slices.IndexFunc(buttons, func(b button) bool { return b.ID == response.Outcome.Button })
	if i < 0 || response.Outcome.Outcome != "selected" {
		return reins.Reply{}, errors.New("it chose none of the options")
	}
	return buttons[i].reply, nil
}

// call asks the editor something. One that has hung up has cancelled its turns.
func (a *agent) call(ctx context.Context, method string, params, result any) error {
	err := a.rpc.Call(ctx, method, params, result)
	select {
	case <-a.rpc.Done():
		return errTurnCancelled
	default:
		return err
	}
}

func (n *narrator) requestResolved(e event.Event, d event.RequestResolved) {
	r := n.requests[d.ID]
	if r == nil {
		return
	}
	delete(n.requests, d.ID)
	r.withdraw()

	fields := object{"status": statusFailed}
	switch {
	case d.Decision.Allows() && r.card != r.ID: // the call goes on in the same card
		fields["status"] = statusRunning
	case d.Decision.Allows(), d.Decision == event.Accept:
		fields["status"] = statusCompleted
	}
	if len(d.Answers) > 0 {
		fields["content"] = []object{content(text(questionText(r.Fields, d.Answers)))}
	}
	if c := n.cards[r.card]; c != nil && c.status == statusPending { // or else the call ended first
		n.put(e, r.card, fields)
	}
}
