package remote

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const noticeTopic = "remote"

// take passes on one event of the far run. After an error it gets the same again.
func (t *turn) take(e event.Event) error {
	if e.Blob != "" { // a preview
		if err := t.server.send(t.ctx, call{method: http.MethodGet, path: fmt.Sprint(sessionPath(t.session), "/events/", e.Seq), out: &e}); err != nil {
			return err
		}
	}
	t.sink.Model(e.Source.Model)
	switch d := e.Data.(type) {
	case event.RunCompleted, event.RunFailed, event.RunCancelled:
		t.last = d
	case event.MessageUser:
		t.heard(d.Text)
	case event.RequestOpened:
		t.opened(d)
	case event.RequestResolved:
		t.resolved(d)
	case event.ArtifactCreated:
		return t.fetch(d)
	case event.Native:
		t.cfg.Host.Native(d.Message)
	default:
		if data := translate(d, t.server.URL); data != nil {
			t.sink.Emit(data)
		}
	}
	return nil
}

func (t *turn) fetch(a event.ArtifactCreated) error {
	file := driver.File{Name: a.File.Name, MediaType: a.File.MediaType}
	err := t.server.send(t.ctx, call{method: http.MethodGet, path: sessionPath(t.session) + "/blobs/" + url.PathEscape(a.File.Blob), out: &file.Data})
	if err == nil {
		t.sink.Artifact(a.Call, file)
	}
	return err
}

// translate returns what stands here for an event of the server at that URL, or nil.
// Sessions and files of that side's are told of in words, as nothing here can open them.
func translate(data event.Data, server string) event.Data {
	switch d := data.(type) {
	case event.MessageDelta, event.MessageCompleted, event.ThoughtDelta, event.PlanUpdated,
		event.ToolStarted, event.ToolDelta, event.ToolCompleted, event.ToolFailed,
		event.UsageUpdated, event.QuotaUpdated, event.ContextUpdated, event.ContextCompacted, event.Progress:
		return d
	case event.AgentStarted:
		return event.Progress{Text: fmt.Sprintf("Subagent %s has started on %s, as the session %s at %s.", d.Name, d.Harness, d.Session, server)}
	case event.AgentFinished:
		return event.Progress{Text: fmt.Sprintf("Subagent %s has ended: %s.", d.Name, d.Outcome)}
	case event.FilesChanged:
		return event.Notice{Topic: noticeTopic, Text: fmt.Sprintf("Changed at %s: %s.", server, listChanges(d.Files))}
	case event.Notice:
		if d.Topic == "stall" || d.Topic == "budget" { // this side keeps the same watch
			return nil
		}
		return event.Notice{Topic: d.Topic, Text: fmt.Sprintf("At %s: %s", server, d.Text)}
	}
	return nil
}

func listChanges(files []event.FileChange) string {
	const most = 10
	var names []string
	for _, f := range files[:min(len(files), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", f.Path, f.Status))
	}
	if len(files) > most {
		names = append(names, fmt.Sprint("and ", len(files)-most, " more"))
	}
	return strings.Join(names, ", ")
}
