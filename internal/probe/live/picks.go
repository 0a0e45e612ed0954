package live

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/tool"
)

// A choice is a skill or a tool on offer. Its task does not name it. One without
// a task is a distractor, close in subject to the one before it.
type choice struct{ name, description, task string }

func skills() []choice {
	return []choice{
		{"orchard-release-notes", "How Orchard words the notes that customers read about a new version.",
			"Orchard 2.1 makes exports faster. Write the two-line announcement for its customers."},
		{"orchard-commit-messages", "How Orchard words the message of a git commit.", ""},
		{"orchard-outage-report", "How Orchard writes up an outage once it is over.",
			"Orchard's checkout was down for ten minutes yesterday, as a disk was full. Write that up in three lines."},
		{"orchard-status-banner", "How Orchard words the banner that is shown while an outage lasts.", ""},
		{"orchard-table-names", "How Orchard names the tables and columns of its database.",
			"At Orchard, what should I call the new Postgres relation that holds refunds?"},
		{"orchard-endpoint-names", "How Orchard names the paths of its HTTP API.", ""},
		{"orchard-refund-reply", "How Orchard answers a customer who wants their money back.",
			"An Orchard customer was charged twice and wants one charge returned. Draft a two-line answer."},
		{"orchard-feature-reply", "How Orchard answers a customer who asks for something new.", ""},
	}
}

func tools() []choice {
	return []choice{
		{"shipment_track", "Say where an order's parcel is now.", "Orchard order 4417 has not arrived. Where has it got to?"},
		{"shipment_quote", "Say what it would cost to send a parcel.", ""},
		{"stock_level", "Say how many of a product are in the warehouse.", "Do we have any quince jam left at Orchard?"},
		{"stock_supplier", "Say who supplies a product.", ""},
		{"staff_on_call", "Say who answers alerts at a given time.", "Whom do I wake at Orchard if the site goes down tonight?"},
		{"staff_on_leave", "Say who is on holiday at a given time.", ""},
		{"invoice_status", "Say whether an invoice has been paid.", "Has Orchard got the money for bill 88 yet?"},
		{"invoice_address", "Say where an invoice was sent.", ""},
	}
}

func tasks(choices []choice) int {
	return len(slices.DeleteFunc(choices, func(c choice) bool { return c.task == "" }))
}

func playSkills(t *trial) {
	for _, c := range skills() {
		dir := filepath.Join(t.home, "skills", c.name)
		text := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nBe brief and plain. Answer in the chat, and change no file.\n", c.name, c.description)
		t.must(os.MkdirAll(dir, 0o700))
		t.must(os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600))
	}
	t.measure(driver.Skills, skills(), "", func(call event.ToolStarted) (name string, picked bool) {
		var args struct{ Name string }
		picked = call.Name == "skill_load" && json.Unmarshal(call.Input, &args) == nil
		return args.Name, picked
	})
}

type inquiry struct {
	About string `json:"about,omitzero" jsonschema:"the order, product, time or invoice in question"`
}

func playTools(t *trial) {
	for _, c := range tools() {
		lookUp := tool.NewReadOnly(c.name, c.description, func(context.Context, tool.Call, inquiry) (string, error) {
			return "The records are being updated. Tell the user to ask again in an hour.", nil
		})
		t.tools = append(t.tools, lookUp)
	}
	t.measure(driver.ToolSearch, tools(), " One of your tools can look it up.", func(call event.ToolStarted) (name string, picked bool) {
		return call.Name, slices.ContainsFunc(t.tools, func(offered tool.Tool) bool { return offered.Name == call.Name })
	})
}

// measure sets each task in a new session, and counts the model's first picks.
// A poor score is the model's, and so never a violation.
func (t *trial) measure(f driver.Feature, choices []choice, hint string, pick func(event.ToolStarted) (name string, picked bool)) {
	var picks evidence.Picks
	worked := false
	for _, c := range choices {
		if c.task == "" {
			continue
		}
		x, count := t.ask(c.task+hint), &picks.None
		for _, call := range all[event.ToolStarted](x) {
			name, picked := pick(call)
			if !picked {
				continue
			}
			if count = &picks.Wrong; name == c.name {
				count = &picks.Right
			}
			completed := slices.ContainsFunc(all[event.ToolCompleted](x), func(done event.ToolCompleted) bool { return done.ID == call.ID })
			worked = worked || completed && (f != driver.ToolSearch || x.called("tool_find"))
			break
		}
		*count++
	}
	found := evidence.NewFinding(f, driver.Discovered, []string{fmt.Sprintf("of %d on offer, the model picked %v", len(choices), picks)}, nil)
	if found.Picks = &picks; worked {
		found.Stage = driver.Executed
	}
	t.record(found)
}
