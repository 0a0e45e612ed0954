package render

import (
	"strings"

	"github.com/reins/reins/event"
)

// Headline words a call in a workspace, for a face with a layout of its own. It is
// not worth showing if other events tell all that it does.
func Headline(dir string, tool event.Tool) (text string, worthShowing bool) {
	verb, object := (&Transcript{Dir: dir}).Describe(tool)
	return strings.TrimSpace(verb + " " + object), !asHub(tool).unseen
}

// Subjects returns all that a person must see of a call to decide on it, but for its diff.
func Subjects(dir string, tool event.Tool) []string { return (&Transcript{Dir: dir}).subjects(tool) }

// Remark words a switch or a compaction, and nothing else.
func Remark(data event.Data) string {
	switch d := data.(type) {
	case event.HarnessSwitched:
		return switched(d)
	case event.ContextCompacted:
		return compacted(d)
	}
	return ""
}
