package acpagent

import (
	"context"
	"unicode/utf8"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
)

// Editors limit the length of a line, so these limit what one update holds.
const (
	maxChunk = 64 << 10
	maxImage = 4 << 20
)

// A narrator turns the events of one log into updates. One goroutine uses it at a time.
type narrator struct {
	session *session
	// log is the session's own, or a subagent's.
	log *reins.Session
	// to is the session that the editor knows the updates by.
	to        string
	replaying bool
	// parent and turn are set for a subagent, turn only if the editor began the run above.
	parent *narrator
	turn   *turn

	// streamed holds the open messages whose text has been shown as it came.
	streamed map[string]bool
	// speaking is the message that the last update was part of.
	speaking string
	cards    map[string]*card
	requests map[string]*request
	// children are closed when a subagent's run has been shown, by run.
	children map[string]chan struct{}
	context  event.ContextUpdated
}

func newNarrator(s *session, log *reins.Session, to string) *narrator {
	return &narrator{
		session: s, log: log, to: to, streamed: map[string]bool{},
		cards: map[string]*card{}, requests: map[string]*request{}, children: map[string]chan struct{}{},
	}
}

func (n *narrator) update(kind string, fields object) {
	n.speaking = ""
	n.session.agent.update(n.to, kind, fields)
}

// turnOf returns nil unless the editor waits for the run that e is part of.
func (n *narrator) turnOf(e event.Event) *turn {
	if n.parent != nil {
		return n.turn
	}
	return n.session.turn(e.Run)
}

// inline reports whether this is a subagent that shares its parent's transcript.
func (n *narrator) inline() bool { return n.parent != nil && n.parent.to == n.to }

func (n *narrator) show(ctx context.Context, e event.Event) (err error) {
	switch d := e.Data.(type) {
	case event.Native, event.RunCompleted: // only their previews are needed
	case event.MessageCompleted:
		if n.streamed[d.ID] {
			delete(n.streamed, d.ID)
			return nil
		}
		e, err = n.log.Expand(ctx, e)
	default:
		e, err = n.log.Expand(ctx, e)
	}
	if err != nil {
		return err
	}
	n.showWork(ctx, e)
	if !n.inline() {
		n.showTalk(ctx, e)
	}
	return nil
}

// showWork shows what is done, which matters even of a subagent.
func (n *narrator) showWork(ctx context.Context, e event.Event) {
	switch d := e.Data.(type) {
	case event.ToolStarted:
		n.toolStarted(e, event.Tool(d))
	case event.ToolDelta:
		n.toolOutput(e, d)
	case event.ToolCompleted:
		n.toolEnded(e, event.Tool(d), statusCompleted)
	case event.ToolFailed:
		n.toolEnded(e, event.Tool(d), statusFailed)
	case event.RequestOpened:
		n.requestOpened(e, d)
	case event.RequestResolved:
		n.requestResolved(e, d)
	case event.AgentStarted:
		n.agentStarted(e, d)
	case event.AgentFinished:
		n.agentFinished(e, d)
	case event.ArtifactCreated:
		n.artifact(ctx, e, d.File)
	case event.Notice:
		n.notice(e, warning, d.Text)
	case event.RunCompleted, event.RunFailed, event.RunCancelled:
		n.closeCards(e)
	}
}

func (n *narrator) showTalk(ctx context.Context, e event.Event) {
	switch d := e.Data.(type) {
	case event.RunStarted:
		n.speaking = ""
	case event.MessageUser:
		n.userSaid(ctx, e, d)
	case event.MessageDelta:
		n.streamed[d.ID] = true
		n.say(d.ID, d.Text)
	case event.MessageCompleted:
		n.say(d.ID, d.Text)
	case event.ThoughtDelta:
		n.chunks("agent_thought_chunk", d.ID, d.Text)
	case event.PlanUpdated:
		n.update("plan", object{"entries": entries(d.Steps)})
	case event.HarnessSwitched:
		n.remark(e.ID, kindSwitch, statusCompleted, "Switched "+render.Remark(d))
	case event.ContextCompacted:
		n.compacted(e)
	case event.Progress:
		if !n.replaying {
			n.notice(e, information, d.Text)
		}
	case event.ContextUpdated:
		n.context = d
	case event.RunFailed:
		if n.parent == nil && n.turnOf(e) == nil { // or else a reply or a card says so
			n.remark(e.ID, kindOther, statusFailed, d.Message)
		}
	}
	if _, grew := e.Data.(event.ContextUpdated); (grew || e.Ends()) && !n.replaying {
		n.showUsage(ctx)
	}
}

// say sets a message off from the one just before, for editors that ignore their ids.
func (n *narrator) say(id, words string) {
	if words == "" {
		return
	}
	if n.speaking != "" && n.speaking != id {
		words = "\n\n" + words
	}
	n.chunks("agent_message_chunk", id, words)
	n.speaking = id
}

func (n *narrator) chunks(kind, id, words string) {
	for words != "" {
		cut := len(words)
		if cut > maxChunk {
			cut = runeStart(words, maxChunk)
		}
		n.update(kind, object{"messageId": id, "content": text(words[:cut])})
		words = words[cut:]
	}
}

// runeStart moves i forward to the start of a character.
func runeStart(s string, i int) int {
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return i
}

func (n *narrator) userSaid(ctx context.Context, e event.Event, m event.MessageUser) {
	if n.parent != nil {
		n.update("session_message", object{
			"messageId": m.ID, "senderSessionId": n.parent.to, "recipientSessionId": n.to, "content": []object{text(m.Text)},
		})
		return
	}
	if t := n.turnOf(e); t != nil && !t.echoed { // the editor shows its own prompt
		t.echoed = true
		return
	}
	n.chunks("user_message_chunk", m.ID, m.Text)
	for _, file := range m.Attachments {
		content := n.image(ctx, file)
		if content == nil {
			content = text("\n\nAttached: " + render.Code(file.Name))
		}
		n.update("user_message_chunk", object{"messageId": m.ID, "content": content})
	}
}

// image returns a file as a block, or nil if it is not an image that can be shown.
func (n *narrator) image(ctx context.Context, file event.Attachment) object {
	if file.Size > maxImage || !(driver.File{MediaType: file.MediaType}).IsImage() {
		return nil
	}
	data, err := n.log.Attachment(ctx, file)
	if err != nil {
		return nil
	}
	return object{"type": "image", "mimeType": file.MediaType, "data": data}
}

func entries(steps []event.PlanStep) (all []object) {
	for _, step := range steps {
		all = append(all, object{"content": step.Text, "status": step.Status, "priority": "medium"})
	}
	return all
}

// showUsage shows how full the context is, and what the session has cost beyond a subscription.
func (n *narrator) showUsage(ctx context.Context) {
	if n.context.Window <= 0 {
		return
	}
	fields := object{"used": n.context.Used, "size": n.context.Window}
	byHarness, err := n.log.Usage(ctx)
	n.session.agent.report("adding up usage", err)
	var paid event.Usage
	for _, usage := range byHarness {
		if !usage.Notional {
			paid = paid.Add(usage)
		}
	}
	if paid.CostUSD != nil {
		fields["cost"] = object{"amount": *paid.CostUSD, "currency": "USD"}
	}
	n.session.agent.update(n.to, "usage_update", fields) // it does not part two messages
}
