package acpagent

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

// The severities of a notice.
const (
	information = "info"
	warning     = "warning"
)

// notice tells the person something that must stay out of the answer. Where the
// editor has no notices, a finished tool call is the nearest thing.
func (s *session) notice(to, severity, words string) {
	if s.client.Session.Notices == nil {
		s.agent.update(to, "tool_call", remark(rand.Text(), kindOther, statusCompleted, words))
		return
	}
	title, more, _ := strings.Cut(strings.TrimSpace(words), "\n")
	if fields := (object{"severity": severity, "title": title}); title != "" {
		if more != "" {
			fields["description"] = more
		}
		s.agent.update(to, "notice", fields)
	}
}

// notice uses a card for history, since a notice is for what happens now.
func (n *narrator) notice(e event.Event, severity, words string) {
	if words = n.attribute(e, words); n.replaying {
		n.remark(e.ID, kindOther, statusCompleted, words)
	} else {
		n.session.notice(n.to, severity, words)
	}
}

// attribute names the subagent, if the place in the transcript does not.
func (n *narrator) attribute(e event.Event, words string) string {
	if n.inline() {
		return e.Parent.Path + ": " + words
	}
	return words
}

func (n *narrator) remark(id, kind, status, words string) {
	n.update("tool_call", remark(id, kind, status, words))
}

// remark returns a finished card, which has the words inside if its title cannot hold them.
func remark(id, kind, status, words string) object {
	fields := object{"toolCallId": id, "kind": kind, "status": status, "title": oneLine(words)}
	if oneLine(words) != words {
		fields["content"] = []object{content(text(render.Fence("", words)))}
	}
	return fields
}

func oneLine(words string) string { return console.Clip(console.OneLine(words), maxTitle) }

func (n *narrator) compacted(e event.Event) {
	if n.session.client.Session.Compaction == nil {
		n.remark(e.ID, kindOther, statusCompleted, render.Remark(e.Data))
	} else {
		n.update("compaction_update", object{"compactionId": e.ID, "status": statusCompleted})
	}
}

func (n *narrator) artifact(ctx context.Context, e event.Event, file event.Attachment) {
	shown := n.image(ctx, file)
	if shown == nil {
		shown = text("Save it with " + render.Code(fmt.Sprintf("reins artifacts %s %s FILE", n.log.ID(), render.ArtifactID(file))) + ".")
	}
	fields := remark(e.ID, kindOther, statusCompleted, n.attribute(e, fmt.Sprintf("Made %s (%s)", file.Name, render.Size(file.Size))))
	fields["content"] = []object{content(shown)}
	n.update("tool_call", fields)
}
