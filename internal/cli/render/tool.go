package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/fspath"
)

// How much of a finished call is shown.
const (
	outputLines = 4
	diffLines   = 16
	// narrowest is the fewest columns that a line's text is cut to.
	narrowest = 20
)

// A call is what has been shown of a tool call that is still open.
type call struct {
	// verb and object are kept from its start, as only that has its input.
	verb, object      string
	headline          string
	diffShown, denied bool
}

// call returns the record of an agent's call, or of the run's own if agent is empty.
func (t *Transcript) call(agent string, tool event.Tool) *call {
	key := block{toolCall, agent, tool.ID}
	c := cmp.Or(t.calls[key], &call{})
	t.calls[key] = c
	if verb, object := t.Describe(tool); c.verb == "" || object != "" {
		c.verb, c.object = verb, object
	}
	return c
}

func (t *Transcript) start(agent string, tool event.Tool) {
	if t.call(agent, tool); !asHub(tool).unseen {
		t.headline(agent, tool)
	}
}

// headline names a call, unless the last output was about it already.
func (t *Transcript) headline(agent string, tool event.Tool) *call {
	c := t.call(agent, tool)
	if t.enter(block{toolCall, agent, tool.ID}) {
		label := t.label(agent)
		c.headline = console.Clip(console.OneLine(c.object), max(t.Activity.Width()-len(label.Text)-len(c.verb)-3, narrowest))
		t.Activity.Line(label, console.Cyan("• "), console.Bold(c.verb), console.Plain(strings.TrimRight(" "+c.headline, " ")))
	}
	return c
}

// Describe words a call, as in "Run" and "make test".
func (t *Transcript) Describe(tool event.Tool) (verb, object string) {
	if h := asHub(tool); h.verb != "" {
		return h.verb, h.object(tool.Input)
	}
	switch paths := strings.Join(t.paths(tool), ", "); {
	case tool.Command != "":
		return "Run", tool.Command
	case tool.URL != "":
		return "Fetch", tool.URL
	case tool.Kind == event.Edit && paths != "":
		return "Edit", paths
	case tool.Kind == event.Read && paths != "":
		return "Read", paths
	case tool.Name == "" || tool.Name == tool.Title:
		return "Call", tool.Title
	}
	return console.OneLine(tool.Name), cmp.Or(tool.Title, string(tool.Input))
}

func (t *Transcript) paths(tool event.Tool) []string {
	paths := make([]string, len(tool.Paths))
	for i, path := range tool.Paths {
		paths[i] = fspath.Short(t.Dir, path)
	}
	return paths
}

func (t *Transcript) finish(tool event.Tool, failed bool) {
	defer delete(t.calls, block{toolCall, "", tool.ID})
	seen := t.call("", tool)
	var lines []console.Span
	switch {
	case seen.denied:
	case failed:
		lines = tail(tool.Output)
		if tool.ExitCode != nil {
			lines = append(lines, console.Red(fmt.Sprint("✗ exit status ", *tool.ExitCode)))
		} else {
			lines = append(lines, console.Red("✗ failed"))
		}
	case tool.Diff != "" && !seen.diffShown:
		if lines = diff(tool.Diff, len(tool.Paths) > 1); len(lines) > diffLines+1 {
			lines = append(lines[:diffLines], console.Dim("… "+console.Count(len(lines)-diffLines, "more line")))
		}
	case tool.Kind != event.Read && tool.Kind != event.Edit && asHub(tool).verb == "":
		lines = tail(tool.Output)
	}
	if len(lines) > 0 {
		t.headline("", tool)
	}
	for _, line := range lines {
		line.Text = console.Clip(console.Clean(strings.ReplaceAll(line.Text, "\t", "    ")), t.Activity.Width()-2)
		t.Activity.Line(console.Plain("  "), line)
	}
}

// decoration matches a command's colours, and the lines that it has overwritten.
var decoration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-9;]*[mK]|^.*\r`)
})

// Undecorated returns a line of a command's output as a terminal would leave it, without colours.
func Undecorated(line string) string {
	return decoration().ReplaceAllString(strings.TrimRight(line, "\r"), "")
}

// tail returns the end of a tool's output, where the outcome usually is.
func tail(output string) (spans []console.Span) {
	if output = strings.TrimRight(output, " \r\n"); output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	if left := len(lines) - outputLines; left > 1 {
		spans, lines = append(spans, console.Dim("… "+console.Count(left, "earlier line"))), lines[left:]
	}
	for _, line := range lines {
		spans = append(spans, console.Dim(Undecorated(line)))
	}
	return spans
}

// diff colours a unified diff. Unless named is set, it leaves out the header of
// the first file, which the headline stands for.
func diff(text string, named bool) (spans []console.Span) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if !named && len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		lines = lines[2:]
	}
	for _, line := range lines {
		style := console.Dim
		switch {
		case strings.HasPrefix(line, "+"):
			style = console.Green
		case strings.HasPrefix(line, "-"):
			style = console.Red
		}
		spans = append(spans, style(strings.TrimSuffix(line, "\r")))
	}
	return spans
}
