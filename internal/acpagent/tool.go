package acpagent

import (
	"cmp"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

const (
	maxTitle = 200
	// Each update replaces a call's output, so a running one shows only its end.
	maxLiveOutput = 4 << 10
	maxOutput     = 64 << 10
)

// The states of a tool call.
const (
	statusPending   = "pending"
	statusRunning   = "in_progress"
	statusCompleted = "completed"
	statusFailed    = "failed"
)

// The kinds of card that are not calls of a tool's.
const (
	kindOther  = "other"
	kindThink  = "think"
	kindSwitch = "switch_mode"
)

var kinds = map[event.Kind]string{event.Read: "read", event.Edit: "edit", event.Shell: "execute", event.Fetch: "fetch"}

// A card is a tool call that the editor has been told of, in a run that has not ended.
type card struct {
	run, status, output string
}

// cardID is unique in the session, which a harness's id for a call need not be.
func cardID(e event.Event, call string) string { return e.Run + "/" + call }

// put opens the card with that id, or else changes it.
func (n *narrator) put(e event.Event, id string, fields object) {
	kind := "tool_call_update"
	if n.cards[id] == nil {
		kind, n.cards[id] = "tool_call", &card{run: e.Run}
	}
	if status, ok := fields["status"].(string); ok {
		n.cards[id].status = status
	}
	fields["toolCallId"] = id
	n.update(kind, fields)
}

// closeCards ends those of calls that were approved and then never reported.
func (n *narrator) closeCards(last event.Event) {
	for id, c := range n.cards {
		if c.run != last.Run {
			continue
		}
		if c.status == statusRunning {
			n.put(last, id, object{"status": statusCompleted})
		}
		delete(n.cards, id)
	}
}

func (n *narrator) toolStarted(e event.Event, tool event.Tool) {
	if fields, worthShowing := n.describe(e, tool, statusRunning); worthShowing {
		id := cardID(e, tool.ID)
		if n.cards[id] != nil { // its approval came first, and may still be open
			delete(fields, "status")
			delete(fields, "content")
		}
		n.put(e, id, fields)
	}
}

func (n *narrator) toolOutput(e event.Event, d event.ToolDelta) {
	id := cardID(e, d.ID)
	if c := n.cards[id]; c != nil {
		c.output = tail(c.output+d.Output, maxLiveOutput)
		n.put(e, id, object{"content": []object{content(text(render.Fence("", c.output)))}})
	}
}

func (n *narrator) toolEnded(e event.Event, tool event.Tool, status string) {
	fields, worthShowing := n.describe(e, tool, status)
	id := cardID(e, tool.ID)
	switch known := n.cards[id] != nil; {
	case !known && !worthShowing && status == statusCompleted:
		return
	case known && tool.Command == "" && tool.URL == "" && len(tool.Paths) == 0:
		delete(fields, "title") // the first was made with the input at hand
	}
	contents, _ := fields["content"].([]object)
	if tool.Output != "" && (tool.Diff == "" || status == statusFailed) {
		contents = append(contents, content(text(render.Fence("", tail(tool.Output, maxOutput)))))
	}
	fields["content"] = contents
	if tool.ExitCode != nil {
		fields["rawOutput"] = object{"exit_code": *tool.ExitCode}
	}
	n.put(e, id, fields)
}

// describe returns the fields of a call's card, as far as they are known.
func (n *narrator) describe(e event.Event, tool event.Tool, status string) (fields object, worthShowing bool) {
	dir := n.session.opened.Dir
	headline, worthShowing := render.Headline(dir, tool)
	fields = object{
		"title": oneLine(n.attribute(e, headline)), "kind": cmp.Or(kinds[tool.Kind], kindOther), "status": status,
	}
	if tool.Name != "" {
		fields["name"] = tool.Name
	}
	if len(tool.Input) > 0 && len(tool.Input) <= maxOutput {
		fields["rawInput"] = wire.Raw(tool.Input)
	}
	paths := make([]string, len(tool.Paths))
	for i, path := range tool.Paths {
		paths[i] = fspath.From(dir, path)
	}
	hunks, understood := parseDiff(tool.Diff, dir, paths)
	if len(paths) > 0 {
		fields["locations"] = locations(paths, hunks)
	}
	if understood {
		fields["content"] = diffs(hunks)
	} else if tool.Diff != "" {
		fields["content"] = []object{content(text(render.Fence("diff", tool.Diff)))}
	}
	return fields, worthShowing
}

// locations let the editor follow along, to the first change in each file.
func locations(paths []string, hunks []hunk) (all []object) {
	for _, path := range paths {
		location := object{"path": path}
		for _, h := range hunks {
			if h.path == path && h.line > 0 {
				location["line"] = h.line
				break
			}
		}
		all = append(all, location)
	}
	return all
}

func content(block object) object { return object{"type": "content", "content": block} }

func tail(output string, limit int) string {
	if len(output) <= limit {
		return output
	}
	return "…" + output[runeStart(output, len(output)-limit):]
}
