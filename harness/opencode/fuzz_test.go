package opencode

import (
	"context"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

func FuzzMapper(f *testing.F) {
	const begun = `{"type":"message.updated","properties":{"info":{"id":"m","sessionID":"s","role":"assistant","providerID":"p","modelID":"m","time":{"created":1}}}}
`
	samples := []string{
		begun + `{"type":"message.part.updated","properties":{"part":{"id":"p","messageID":"m","type":"text","text":""}}}
{"type":"message.part.delta","properties":{"partID":"p","delta":"Hel"}}
{"type":"message.part.updated","properties":{"part":{"id":"p","messageID":"m","type":"text","text":"Hello","time":{"end":2}}}}
{"type":"message.part.updated","properties":{"part":{"id":"r","messageID":"m","type":"reasoning","text":"Hm","time":{"end":2}}}}
{"type":"message.part.updated","properties":{"part":{"id":"f","messageID":"m","type":"step-finish","cost":0.5,"tokens":{"input":5,"output":1,"reasoning":1,"cache":{"read":2,"write":3}}}}}`,
		begun + `{"type":"message.part.updated","properties":{"part":{"id":"a","messageID":"m","type":"tool","tool":"bash","callID":"c","state":{"status":"running","input":{"command":"seq 2"},"metadata":{"output":"1\n"}}}}}
{"type":"message.part.updated","properties":{"part":{"id":"a","messageID":"m","type":"tool","tool":"bash","callID":"c","state":{"status":"completed","input":{"command":"seq 2"},"output":"1\n2\n","metadata":{"exit":0},"attachments":[{"mime":"image/png","url":"data:image/png;base64,AA=="}]}}}}
{"type":"message.part.updated","properties":{"part":{"id":"b","messageID":"m","type":"tool","tool":"apply_patch","callID":"d","state":{"status":"error","input":{"patchText":"*** Add File: f\n+x"},"error":"no"}}}}
{"type":"message.part.updated","properties":{"part":{"id":"c","messageID":"m","type":"tool","tool":"todowrite","callID":"e","state":{"status":"completed","input":{"todos":[{"content":"rest","status":"pending"}]}}}}}`,
		begun + `{"type":"session.status","properties":{"status":{"type":"retry","message":"Rate limit reached. Try again in 2s.","attempt":1,"next":1}}}
{"type":"session.error","properties":{"error":{"name":"APIError","data":{"message":"no","statusCode":429,"responseHeaders":{"retry-after":"60"}}}}}`,
	}
	rig.FuzzMapper(f, samples, func(_ context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		l := newLedger(sink, "s", cfg.Dir, catalog{}, func(string) bool { return false })
		l.since = 0
		for line := range strings.Lines(text) {
			if n := (news{}); wire.Unmarshal([]byte(line), &n) == nil {
				l.enterNews(n)
			}
		}
		if failed := l.reported(); failed != nil {
			return failed.err()
		}
		return nil
	})
}
