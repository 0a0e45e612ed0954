package api

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

const opaque = "application/octet-stream"

func (s *Server) eventRoutes() {
	g := group{s, "events"}
	stream(g, route{id: "streamEvents", pattern: "GET " + sessionPath + "/events", summary: "Follow a session's log"},
		inSession(s, sessionFeed))
	stream(g, route{id: "streamRunEvents", pattern: "GET " + runPath + "/events", summary: "Follow one run, up to its end"},
		inSession(s, runFeed))
	answer(g, route{id: "getEvent", pattern: "GET " + sessionPath + "/events/{seq}", summary: "Get one event, with its whole payload"},
		inSession(s, getEvent))
	answer(g, route{id: "getRecap", pattern: "GET " + sessionPath + "/recap", summary: "Get the latest runs, without the deltas of those that have ended"},
		inSession(s, recap))
	raw(g, route{id: "getBlob", pattern: "GET " + sessionPath + "/blobs/{blob}", summary: "Download an attachment or an artifact"},
		opaque, &huma.Schema{Type: huma.TypeString, Format: "binary"}, inSession(s, getBlob))
}

// A Position is where in a log a stream begins.
type Position struct {
	After  int64 `query:"after" minimum:"0" doc:"Begin after the event with this seq."`
	LastID int64 `header:"Last-Event-ID" minimum:"0" doc:"Replaces after, as a browser keeps its URL when it reconnects."`
}

func (p Position) after() int64 { return cmp.Or(p.LastID, p.After) }

func seq(e event.Event) int64 { return e.Seq }

func sessionFeed(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Position
	Follow bool `query:"follow" default:"true" doc:"If false, end with the last event that is stored."`
}) (f feed[event.Event], err error) {
	info, err := session.Info(ctx)
	if err != nil {
		return f, err
	}
	if in.after() > info.LastSeq { // the reader would silently miss what comes before that
		return f, rest.Problemf(rest.Invalid, "the log ends at %d, so nothing comes after %d; read it again from an earlier event", info.LastSeq, in.after())
	}
	read := session.Events
	if in.Follow {
		read = session.Follow
	}
	return feed[event.Event]{func(ctx context.Context) iter.Seq2[event.Event, error] { return read(ctx, in.after()) }, seq}, nil
}

func runFeed(ctx context.Context, session *reins.Session, in *struct {
	RunRef
	Position
	Tree bool `query:"tree" doc:"Put the events of its subagents among its own. Such a stream has no ids, and cannot be resumed."`
}) (f feed[event.Event], err error) {
	run := session.Run(in.Run)
	switch _, err := describeRun(ctx, session, run); {
	case err != nil:
		return f, err
	case in.Tree && in.after() > 0:
		return f, rest.Problemf(rest.Invalid, "a tree cannot be resumed; read it from its start, or follow each subagent's own session")
	case in.Tree:
		return feed[event.Event]{values: run.Tree}, nil
	}
	return feed[event.Event]{func(ctx context.Context) iter.Seq2[event.Event, error] {
		return func(yield func(event.Event, error) bool) {
			for e, err := range run.Events(ctx) {
				if (err != nil || e.Seq > in.after()) && !yield(e, err) {
					return
				}
			}
		}
	}, seq}, nil
}

func getEvent(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Seq int64 `path:"seq" minimum:"1"`
}) (event.Event, error) {
	for e, err := range session.Events(ctx, in.Seq-1) {
		if err != nil {
			return e, err
		}
		return session.Expand(ctx, e)
	}
	return event.Event{}, rest.Problemf(rest.NotFound, "session %s has no event %d", session.ID(), in.Seq)
}

func recap(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Before int64 `query:"before" minimum:"0" doc:"Only runs before this seq, such as the next of the page before."`
	Runs   int   `query:"runs" minimum:"1" maximum:"1000" default:"20"`
}) (list rest.List[event.Event], _ error) {
	for e, err := range session.Recap(ctx, in.Before, in.Runs) {
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, e)
	}
	if len(list.Items) > 0 && list.Items[0].Seq > 1 {
		list.Next = strconv.FormatInt(list.Items[0].Seq, 10)
	}
	return list, nil
}

func getBlob(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Blob string `path:"blob"`
	Name string `query:"name" maxLength:"255" doc:"The file name to save it under."`
}) (http.HandlerFunc, error) {
	data, err := session.Attachment(ctx, event.Attachment{Blob: in.Blob})
	return func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(in.Name[strings.LastIndexAny(in.Name, `/\`)+1:], in.Blob)
		w.Header().Set("Content-Type", inertType(data))
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}, err
}

// inertType returns a type under which a browser runs nothing of data. Headers are
// not enough: a page that makes a blob: URL of the answer keeps only its type.
func inertType(data []byte) string {
	switch found := http.DetectContentType(data); found {
	case "image/png", "image/jpeg", "image/gif", "image/webp", "text/plain; charset=utf-8":
		return found
	}
	return opaque
}
