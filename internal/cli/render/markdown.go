package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// A Conversation is all that a session said and did.
type Conversation struct {
	Session  reins.SessionInfo `json:"session"`
	Messages []reins.Message   `json:"messages"`
	// Requests are its own questions and plans.
	Requests  []Exchange         `json:"requests,omitzero"`
	Artifacts []event.Attachment `json:"artifacts,omitzero"`
	Subagents []Subagent         `json:"subagents,omitzero"`
}

// An Exchange is a request and, unless it still waits, its outcome.
type Exchange struct {
	Time     time.Time             `json:"time"`
	Source   event.Source          `json:"source"`
	Opened   event.RequestOpened   `json:"opened"`
	Resolved event.RequestResolved `json:"resolved,omitzero"`
}

// A Subagent is a conversation below another.
type Subagent struct {
	Path string `json:"path"`
	Conversation
}

// Markdown returns a conversation as a page. No text in it can reach beyond its
// own block, or make a viewer run or fetch anything.
func Markdown(c Conversation) string {
	return strings.Join(c.blocks(code(cmp.Or(c.Session.Name, c.Session.ID))), "\n\n") + "\n"
}

func (c Conversation) blocks(title string) []string {
	blocks := []string{
		"# " + title,
		fmt.Sprintf("Begun %s UTC in %s.", c.Session.Created.UTC().Format(time.DateTime), code(c.Session.Dir)),
	}
	var last string
	head := func(m reins.Message) {
		if heading := speaker(m); heading != last || m.Role == reins.RoleUser {
			blocks, last = append(blocks, "## "+heading), heading
		}
	}
	requests := c.Requests
	askUntil := func(due func(time.Time) bool) {
		for ; len(requests) > 0 && due(requests[0].Time); requests = requests[1:] {
			head(reins.Message{Source: requests[0].Source})
			blocks = append(blocks, requests[0].blocks()...)
		}
	}
	paths := Transcript{Dir: c.Session.Dir}
	for _, m := range c.Messages {
		askUntil(m.Time.After)
		if m.Tool != nil && asHub(*m.Tool).asks && !m.Failed {
			continue
		}
		if head(m); m.Text != "" {
			blocks = append(blocks, quote(m.Text))
		}
		for _, a := range m.Attachments {
			blocks = append(blocks, "Attached "+code(a.Name)+".")
		}
		if m.Tool != nil {
			blocks = append(blocks, paths.callBlocks(*m.Tool, m.Failed)...)
		}
	}
	askUntil(func(time.Time) bool { return true })
	for _, a := range c.Artifacts {
		blocks = append(blocks, fmt.Sprintf("Artifact %s: %s.", code(ArtifactID(a)), code(a.Name)))
	}
	for _, s := range c.Subagents {
		blocks = append(blocks, s.blocks("Subagent "+code(s.Path))...)
	}
	return blocks
}

func (x Exchange) blocks() (blocks []string) {
	if x.Opened.Kind == event.Plan {
		blocks = append(blocks, "Plan:", quote(x.Opened.Plan))
	}
	for i, field := range x.Opened.Fields {
		blocks = append(blocks, "Question:", quote(field.Text))
		if len(field.Options) > 0 {
			var labels []string
			for _, option := range field.Options {
				labels = append(labels, code(option.Label))
			}
			blocks = append(blocks, "Options: "+strings.Join(labels, ", ")+".")
		}
		if i < len(x.Resolved.Answers) && len(x.Resolved.Answers[i]) > 0 {
			blocks = append(blocks, "Answer:", quote(strings.Join(x.Resolved.Answers[i], "\n")))
		}
	}
	switch outcome, reason := settled(x.Resolved); {
	case reason != "":
		blocks = append(blocks, "Outcome: "+outcome+".", quote(reason))
	case x.Resolved.Decision != event.Accept || x.Opened.Kind == event.Plan:
		blocks = append(blocks, "Outcome: "+outcome+".")
	}
	return blocks
}

func speaker(m reins.Message) string {
	switch {
	case m.Role == reins.RoleUser:
		return "User"
	case m.Source.Model == "":
		return code(m.Source.Harness)
	}
	return code(m.Source.Harness) + " on " + code(m.Source.Model)
}

func (t *Transcript) callBlocks(tool event.Tool, failed bool) []string {
	headline := "Tool " + code(cmp.Or(tool.Name, tool.Title, string(tool.Kind)))
	switch {
	case failed && tool.ExitCode != nil:
		headline += fmt.Sprint(" failed with exit status ", *tool.ExitCode)
	case failed:
		headline += " failed"
	}
	blocks := []string{headline + ":"}
	for _, part := range []struct{ language, text string }{
		{"", strings.Join(t.subjects(tool), "\n")}, {"diff", tool.Diff}, {"", tool.Output},
	} {
		if part.text != "" {
			blocks = append(blocks, fence(part.language, part.text))
		}
	}
	return blocks
}

// quote keeps a message's own Markdown, unless it may hold HTML or an image.
func quote(text string) string {
	if strings.Contains(text, "<") || strings.Contains(text, "![") {
		return fence("", text)
	}
	return "> " + strings.ReplaceAll(console.Clean(strings.TrimRight(text, "\r\n")), "\n", "\n> ")
}

func fence(language, text string) string {
	return Fence(language, console.Clean(strings.TrimRight(text, "\r\n")))
}

func code(text string) string { return Code(console.OneLine(text)) }

// Fence returns a block of Markdown in which text is not read as Markdown.
func Fence(language, text string) string {
	ticks := backticks(text, 3)
	return ticks + language + "\n" + strings.TrimRight(text, "\r\n") + "\n" + ticks
}

// Code is [Fence] within a line.
func Code(text string) string {
	ticks := backticks(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticks returns at least that many, and more than text has in a row.
func backticks(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
