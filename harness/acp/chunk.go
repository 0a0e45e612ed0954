package acp

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/reins/reins/internal/wire"
)

// A chunk is the next piece of a message or of a thought.
type chunk struct {
	thought bool
	id      string
	text    string
	// low and high are halves of surrogate pairs, at the start and at the end
	// of the text and not part of it. JavaScript cuts strings between them.
	low, high rune
}

// A chunkLine is a whole line that holds a chunk, with its text as a T.
type chunkLine[T any] struct {
	Method string `json:"method"`
	Params notification[struct {
		Kind    string `json:"sessionUpdate"`
		ID      string `json:"messageId"`
		Content struct {
			Text T `json:"text"`
		} `json:"content"`
	}] `json:"params"`
}

// A chunkDecoder picks chunks out of the agent's lines.
type chunkDecoder struct {
	line chunkLine[string] // kept to spare an allocation
}

// decode reports false for a line that is not a chunk. One that holds a tool's
// output, and may be huge, fails where that begins.
func (d *chunkDecoder) decode(line []byte) (session string, c chunk, ok bool) {
	d.line = chunkLine[string]{}
	if wire.Unmarshal(line, &d.line) != nil || d.line.Method != "session/update" {
		return "", c, false
	}
	u := &d.line.Params.Update
	c = chunk{thought: u.Kind == "agent_thought_chunk", id: u.ID, text: u.Content.Text}
	if !c.thought && u.Kind != "agent_message_chunk" {
		return "", c, false
	}
	if strings.HasPrefix(c.text, replacement) || strings.HasSuffix(c.text, replacement) {
		c.findHalves(line)
	}
	return d.line.Params.SessionID, c, true
}

// replacement is what half a surrogate pair decodes to.
const replacement = string(utf8.RuneError)

// findHalves looks at the escapes behind a replacement at either end of the text.
func (c *chunk) findHalves(line []byte) {
	var raw chunkLine[wire.Raw]
	if wire.Unmarshal(line, &raw) != nil {
		return
	}
	quoted := string(raw.Params.Update.Content.Text)
	escaped := quoted[1 : len(quoted)-1]
	if len(escaped) < escapeLen {
		return
	}
	if rest, ok := strings.CutPrefix(c.text, replacement); ok {
		if r := surrogate(escaped[:escapeLen]); r >= firstLow {
			c.low, c.text = r, rest
		}
	}
	if rest, ok := strings.CutSuffix(c.text, replacement); ok {
		if r := surrogate(escaped[len(escaped)-escapeLen:]); r != 0 && r < firstLow {
			c.high, c.text = r, rest
		}
	}
}

const (
	escapeLen = len(`\ud83d`)
	firstLow  = 0xdc00
)

// surrogate returns the half of a pair that escape stands for, or zero.
func surrogate(escape string) rune {
	hex, ok := strings.CutPrefix(escape, `\u`)
	if n, err := strconv.ParseUint(hex, 16, 16); ok && err == nil && utf16.IsSurrogate(rune(n)) {
		return rune(n)
	}
	return 0
}

// join returns the text of c, after the character that it makes with the chunk
// before. A half with no partner becomes a replacement.
func join(before, c chunk) string {
	if before.high == 0 && c.low == 0 {
		return c.text
	}
	return string(utf16.DecodeRune(before.high, c.low)) + c.text
}
