package normalize

import (
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// remembered is how many passages back a whole message is looked for.
const remembered = 64

// speech is what the model has said in a run.
type speech struct {
	// id and text are those of the open message, if there is one.
	id   string
	text *store.Text
	// passages is what has been written, oldest first. The last one is still
	// growing if open is set.
	passages []*passage
	open     bool

	answer, answerBlob string
}

// A passage is the trace of text that was written without a break. It lets the
// same text be recognised when the harness sends it again as a whole message.
type passage struct {
	nativeID string
	trace
	// whole is set once the harness has sent it as a message.
	whole bool
}

// A trace identifies text of any length, leaving out the white space that
// harnesses trim and add between their deltas and their messages.
type trace struct {
	length int
	sum    uint64
	// blanks counts the white space at the end.
	blanks int
}

// with returns the trace of the text so far, and then of more.
func (t trace) with(more string) trace {
	const prime = 1099511628211 // of FNV
	for i := range len(more) {
		if t.blanks++; more[i] > ' ' {
			t.length, t.blanks = t.length+1, 0
			t.sum = (t.sum ^ uint64(more[i])) * prime
		}
	}
	return t
}

// cut returns what follows the traced text, if text begins with it.
func (t trace) cut(text string) (rest string, found bool) {
	var prefix trace
	for i := range len(text) {
		if prefix.length == t.length {
			for blanks := t.blanks; blanks > 0 && i < len(text) && text[i] <= ' '; blanks-- {
				i++
			}
			return text[i:], prefix.sum == t.sum
		}
		prefix = prefix.with(text[i : i+1])
	}
	return "", prefix.length == t.length && prefix.sum == t.sum
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (r *Run) delta(nativeID, text string) {
	if text == "" {
		return
	}
	s := &r.speech
	if s.open && !sameMessage(s.last().nativeID, nativeID) {
		r.closeMessage()
	}
	r.say(nativeID, valid(text))
}

// sameMessage gives the benefit of the doubt to text that has no id.
func sameMessage(a, b string) bool { return a == b || a == "" || b == "" }

func (s *speech) last() *passage { return s.passages[len(s.passages)-1] }

// say writes text as the next piece of the open message.
func (r *Run) say(nativeID, text string) {
	s := &r.speech
	if !s.open || s.last().nativeID != nativeID {
		s.passages = append(s.passages[max(0, len(s.passages)-remembered):], &passage{nativeID: nativeID})
	}
	if !s.open {
		s.open, r.thought.id = true, ""
		if !r.ended {
			s.id, s.text = r.newID("m"), r.log.NewText()
		}
	}
	s.last().trace = s.last().with(text)
	if r.ended {
		r.write(event.Notice{Topic: "late_output", Text: text, Run: r.id}, "")
		return
	}
	s.text.Add(text)
	r.write(event.MessageDelta{ID: s.id, Text: text}, "")
}

// complete takes a whole message, and writes the part that is news.
func (r *Run) complete(nativeID, text string) {
	s := &r.speech
	rest, said := s.recognise(nativeID, valid(text))
	continues := s.open && (slices.Contains(said, s.last()) || text == "" && sameMessage(s.last().nativeID, nativeID))
	if strings.TrimSpace(rest) != "" {
		if !continues {
			r.closeMessage()
		}
		r.say(nativeID, rest)
		said, continues = append(said, s.last()), true
	}
	for _, p := range said {
		p.nativeID, p.whole = nativeID, true
	}
	if continues {
		r.closeMessage()
	}
}

// recognise finds the passages that make up the most of the start of text.
func (s *speech) recognise(nativeID, text string) (rest string, said []*passage) {
	var candidates []*passage
	for _, p := range s.passages {
		// A message that came whole can come again only under its own id.
		if p.whole && nativeID != "" && p.nativeID == nativeID || !p.whole && sameMessage(p.nativeID, nativeID) {
			candidates = append(candidates, p)
		}
	}
	rest = text
	for start := range candidates {
		remaining, end := text, start
		for ; end < len(candidates); end++ {
			after, found := candidates[end].cut(remaining)
			if !found {
				break
			}
			remaining = after
		}
		if end > start && len(remaining) <= len(rest) {
			rest, said = remaining, slices.Clone(candidates[start:end])
		}
	}
	return rest, said
}

func (r *Run) closeMessage() {
	s := &r.speech
	if s.open && !r.ended {
		text, blob := s.text.Close()
		r.write(event.MessageCompleted{ID: s.id, Text: text}, blob)
		if strings.TrimSpace(text) != "" || blob != "" {
			s.answer, s.answerBlob = text, blob
		}
	}
	s.open, s.text = false, nil
}
