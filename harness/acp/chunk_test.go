package acp

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// A remembered frame is only a short cut: it never changes what a line means.
func TestFramesDecodeLikeWholeLines(t *testing.T) {
	frames := []string{
		`{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%s}}}}`,
		`{"method":"session/update","params":{"update":{"content":{"text":%s,"type":"text"},"sessionUpdate":"agent_thought_chunk"},"sessionId":"s"}}`,
		`{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"user_message_chunk","content":{"text":%s}}}}`,
	}
	texts := []string{
		`"a"`, `""`, `"s"`, `"text"`, `"agent_thought_chunk"`, `"\n\"\\"`, `"€\u20ac"`, `"\ud83d"`, `"\ude00x"`, `"\ud83d\ude00"`,
		"\"\xff\"", `"\ufffd"`, `null`, `7`, `"a","text":"b"`, `"a"},"messageId":"m","_meta":{"k":"v"`, `"cut`, ``,
	}
	random := rand.New(rand.NewPCG(1, 2))
	var remembering chunkDecoder
	framed := 0
	for i := range 6000 {
		line := fmt.Appendf(nil, frames[i/200%len(frames)], texts[random.IntN(len(texts))])
		if _, ok := remembering.decodeFramed(line); ok {
			framed++
		}
		got, gotOK := remembering.decode(line)
		want, wantOK := new(chunkDecoder).decode(line)
		if gotOK != wantOK || gotOK && got != want {
			t.Fatalf("%s\ngot  %+v, %v\nwant %+v, %v", line, got, gotOK, want, wantOK)
		}
	}
	if framed == 0 {
		t.Error("no line took the short cut")
	}
}
