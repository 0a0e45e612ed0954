package opencode

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// catchUp makes up for a gap in the stream.
func (t *turn) catchUp() {
	const limit = 30 * time.Second
	ctx, cancel := context.WithTimeout(t.ctx, limit)
	defer cancel()
	t.distrustDeltas()
	_ = t.reread(ctx) // the turn does so again as it ends
	for _, kind := range []string{"permission", "question"} {
		var waiting []request
		_ = t.seat.do(ctx, "GET /"+kind, nil, &waiting) // one that is missed ends in the limit on silence
		for _, r := range waiting {
			// An aborted turn leaves its requests behind.
			if t.seat.owner(ctx, t.seat.dir, r.Session) == t.conn && (r.Tool.Message == "" || t.has(r.Tool.Message)) {
				t.takeUp(kind, r)
			}
		}
	}
}

// reread enters the turn's messages, and its subagents', as the server has stored them.
func (t *turn) reread(ctx context.Context) error {
	sessions := []string{t.session}
	for i := 0; i < len(sessions); i++ {
		messages, err := t.messagesSince(ctx, sessions[i])
		if refused, ok := errors.AsType[*refusal](err); ok && refused.status != http.StatusNotFound {
			t.Emit(event.Notice{Topic: "history", Text: "The end of this turn may be missing, as OpenCode could not list its messages: " + err.Error()})
		} else if err != nil {
			return err
		}
		for _, m := range messages {
			t.enterMessage(m)
			for _, p := range m.Parts {
				if child := p.State.details().Session; p.Tool == "task" && validID(child) && !slices.Contains(sessions, child) {
					sessions = append(sessions, child)
				}
			}
		}
	}
	return nil
}

// messagesSince pages back to the turn's start.
func (t *turn) messagesSince(ctx context.Context, session string) (messages []message, err error) {
	for query := "?limit=4"; ; {
		route := "GET /session/" + session + "/message" + query
		response, err := t.seat.open(ctx, t.seat.dir, route, nil)
		if err != nil {
			return messages, err
		}
		var page []message
		err = t.seat.decode(ctx, response.Body, route, &page)
		_ = response.Body.Close() // it has been read
		messages = slices.Concat(page, messages)
		cursor := response.Header.Get("X-Next-Cursor")
		if err != nil || cursor == "" || len(page) == 0 || page[0].Info.Time.Created < t.since {
			return messages, err
		}
		query = "?limit=16&before=" + url.QueryEscape(cursor)
	}
}

// hear takes an event about one of the turn's sessions.
func (t *turn) hear(n news) {
	var r request
	switch n.Type {
	case "permission.asked", "question.asked":
		if wire.Unmarshal(n.Properties, &r) == nil {
			t.takeUp(strings.TrimSuffix(n.Type, ".asked"), r)
		}
	default:
		t.enterNews(n)
	}
}

// takeUp answers a request, once. A permission is for a call that has passed the gate.
func (t *turn) takeUp(kind string, r request) {
	if _, taken := t.asks.LoadOrStore(r.ID, true); taken {
		return
	}
	t.seat.tasks.Go(func() {
		reply := table{"reply": "once"}
		if kind == "question" {
			outcome := t.Ask(t.ctx, event.RequestOpened{Kind: event.Question, Fields: fieldsOf(r)})
			if reply = (table{"answers": outcome.Answers}); outcome.Decision != event.Accept {
				reply = table{"answers": slices.Repeat([][]string{{"(Not answered.) " + outcome.Reason}}, len(r.Questions))}
			}
		}
		if t.ctx.Err() != nil {
			return // the abort ends it
		}
		_ = t.seat.do(t.ctx, "POST /"+kind+"/"+url.PathEscape(r.ID)+"/reply", reply, nil) // it may have been withdrawn
	})
}

func fieldsOf(r request) (fields []event.Field) {
	for _, q := range r.Questions {
		f := event.Field{Text: q.Text, Multiple: q.Multiple, Closed: q.Custom != nil && !*q.Custom}
		for _, o := range q.Options {
			f.Options = append(f.Options, event.Option(o))
		}
		fields = append(fields, f)
	}
	return fields
}
