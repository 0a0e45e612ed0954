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

// Markdown returns a conversation as a page. No text in it can reach beyond its
// own block, or make a viewer run or fetch anything.
func Markdown(info reins.SessionInfo, messages []reins.Message) string {
	blocks := []string{
		"# " + code(cmp.Or(info.Name, info.ID)),
		fmt.Sprintf("Begun %s UTC in %s.", info.Created.UTC().Format(time.DateTime), code(info.Dir)),
	}
	paths := Transcript{Dir: info.Dir}
	var last string
	for _, m := range messages {
		if heading := speaker(m); heading != last || m.Role == reins.RoleUser {
			blocks, last = append(blocks, "## "+heading), heading
		}
		if m.Text != "" {
			blocks = append(blocks, quote(m.Text))
		}
		for _, a := range m.Attachments {
			blocks = append(blocks, "Attached "+code(a.Name)+".")
		}
		if m.Tool != nil {
			blocks = append(blocks, paths.callBlocks(*m.Tool, m.Failed)...)
		}
	}
	return strings.Join(blocks, "\n\n") + "\n"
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
	ticks := backticks(text, 3)
	return ticks + language + "\n" + console.Clean(strings.TrimRight(text, "\r\n")) + "\n" + ticks
}

func code(text string) string {
	text = console.OneLine(text)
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
