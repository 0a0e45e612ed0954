package acp

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reins/reins/internal/wire"
)

// A chunk is the next piece of a message or of a thought.
type chunk struct {
	session string
	thought bool
	// user is set for a piece of a prompt, as in a replay.
	user bool
	id   string
	text string
	// meta is its _meta, as JSON.
	meta string
	// media is set if it holds something other than text.
	media bool
	// low and high are halves of surrogate pairs, at the start and at the end
	// of the text and not part of it. JavaScript cuts strings between them.
	low, high rune
}

// A chunkLine is a whole line that holds a chunk, with its text as a T.
type chunkLine[T any] struct {
	Method string `json:"method"`
	Params notification[struct {
		Kind    string   `json:"sessionUpdate"`
		ID      string   `json:"messageId"`
		Meta    wire.Raw `json:"_meta"`
		Content struct {
			Type string `json:"type"`
			Text T      `json:"text"`
		} `json:"content"`
	}] `json:"params"`
}

// A chunkDecoder picks chunks out of the agent's lines. The lines of one message
// differ only in their text, so it remembers what stands around that, and of
// each line that has the same frame decodes the text alone.
type chunkDecoder struct {
	head, tail []byte
	framed     chunk // but for its text
	unframed   int
	buffer     []byte
}

// reframeEvery bounds the work lost on an agent whose lines are all different.
const reframeEvery = 16

// decode reports false for a line that is not a chunk.
func (d *chunkDecoder) decode(line []byte) (chunk, bool) {
	if c, ok := d.decodeFramed(line); ok {
		return c, true
	}
	c, ok := decodeChunk(line)
	if !ok {
		return c, false
	}
	if d.unframed++; d.unframed%reframeEvery == 0 {
		d.reframe(line, c)
	}
	if strings.HasPrefix(c.text, replacement) || strings.HasSuffix(c.text, replacement) {
		c.findHalves(quotedText(line))
	}
	return c, true
}

func (d *chunkDecoder) decodeFramed(line []byte) (c chunk, ok bool) {
	rest, hasHead := bytes.CutPrefix(line, d.head)
	quoted, hasTail := bytes.CutSuffix(rest, d.tail)
	if d.head == nil || !hasHead || !hasTail || len(quoted) > maxFramed {
		return c, false
	}
	// This takes exactly one string, and none with half a character.
	text, err := jsontext.AppendUnquote(d.buffer[:0], quoted)
	if err != nil {
		return c, false
	}
	c, d.buffer = d.framed, text
	c.text = string(text)
	return c, true
}

// maxFramed keeps what the decoder holds on to small.
const maxFramed = 64 << 10

func (d *chunkDecoder) reframe(line []byte, c chunk) {
	quoted := quotedText(line)
	at := bytes.LastIndex(line, quoted)
	if len(line) > maxFramed || len(quoted) == 0 || at < 0 {
		return
	}
	// The same string may stand elsewhere, so try another in its place.
	head, tail := line[:at], line[at+len(quoted):]
	c.text += "?"
	if tried, _ := decodeChunk(slices.Concat(head, quoted[:len(quoted)-1], []byte(`?"`), tail)); tried == c {
		d.head, d.tail, d.framed = bytes.Clone(head), bytes.Clone(tail), c
	}
}

// decodeChunk reads a whole line in one pass. It gives up on one with a tool's
// output, which may be huge, where that begins.
func decodeChunk(line []byte) (chunk, bool) {
	var l chunkLine[string]
	if wire.Unmarshal(line, &l) != nil || l.Method != "session/update" {
		return chunk{}, false
	}
	u := l.Params.Update
	c := chunk{session: l.Params.SessionID, thought: u.Kind == "agent_thought_chunk", id: u.ID, text: u.Content.Text}
	c.media = u.Content.Type != "text" && u.Content.Type != ""
	c.user, c.meta = u.Kind == "user_message_chunk", string(u.Meta)
	return c, c.thought || c.user || u.Kind == "agent_message_chunk"
}

// quotedText returns the text of a chunk as the line spells it.
func quotedText(line []byte) []byte {
	var l chunkLine[wire.Raw]
	_ = wire.Unmarshal(line, &l) // it was decoded before
	return l.Params.Update.Content.Text
}

// replacement is what half a surrogate pair decodes to.
const replacement = string(utf8.RuneError)

// findHalves looks at the escapes behind a replacement at either end of the text.
func (c *chunk) findHalves(quoted []byte) {
	escaped := strings.TrimSuffix(strings.TrimPrefix(string(quoted), `"`), `"`)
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
