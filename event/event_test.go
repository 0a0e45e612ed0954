package event

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func wrap(data Data) Event {
	return Event{
		ID: "e1", Seq: 7, Time: time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC),
		Session: "s1", Run: "r1", Source: Source{"claude", "m1"}, Data: data,
	}
}

func envelopeOf(typ, data string) string {
	return `{"id":"e1","seq":7,"time":"2026-01-02T03:04:05.006Z","type":"` + typ +
		`","session":"s1","run":"r1","source":{"harness":"claude","model":"m1"},"data":` + data + `}`
}

func roundTrip(t *testing.T, e Event, want string) {
	t.Helper()
	got, err := e.MarshalJSON()
	if err != nil || string(got) != want {
		t.Errorf("MarshalJSON() = %s, %v\nwant %s", got, err, want)
	}
	var back Event
	if err := json.Unmarshal([]byte(want), &back); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(e, back); diff != "" {
		t.Errorf("decoded event (-want +got):\n%s", diff)
	}
}

func TestASubagentsEventNamesItsParent(t *testing.T) {
	e := wrap(Progress{"wait"})
	e.Parent = Parent{"s0", "r0", "a/b"}
	roundTrip(t, e, strings.Replace(envelopeOf("progress", `{"text":"wait"}`),
		`"data"`, `"parent_session":"s0","parent_run":"r0","path":"a/b","data"`, 1))
}

func TestEveryTypeKeepsItsJSONForm(t *testing.T) {
	tool := Tool{ID: "t", Kind: Shell, Name: "Bash", Command: "a <b"}
	const toolJSON = `{"id":"t","kind":"shell","name":"Bash","command":"a <b"}`
	usage := Usage{Input: new(int64(0))}
	untested := maps.Clone(decoders)
	for _, c := range []struct {
		typ  string
		data Data
		json string
	}{
		{"run.started", RunStarted{Permission: "ask", Mode: "agent"}, `{"permission":"ask","mode":"agent"}`},
		{"run.completed", RunCompleted{Text: "hi", Output: []byte(`{"n":1}`), Usage: usage, Denied: 2},
			`{"text":"hi","output":{"n":1},"usage":{"input_tokens":0},"denied":2}`},
		{"run.failed", RunFailed{Code: CodeNeedsLogin, Message: "log in", Unsent: true},
			`{"code":"needs_login","message":"log in","unsent":true}`},
		{"run.cancelled", RunCancelled{}, `{}`},
		{"message.user", MessageUser{ID: "m", Text: "hi", Attachments: []Attachment{{"a.png", "image/png", 3, "b1"}}},
			`{"id":"m","text":"hi","attachments":[{"name":"a.png","media_type":"image/png","size":3,"blob":"b1"}]}`},
		{"message.delta", MessageDelta{"m", "a\u2028b\n"}, `{"id":"m","text":"a\u2028b\n"}`},
		{"message.completed", MessageCompleted{"m", ""}, `{"id":"m","text":""}`},
		{"thought.delta", ThoughtDelta{"m", "hm"}, `{"id":"m","text":"hm"}`},
		{"tool.started", ToolStarted{ID: "t", Kind: Edit, Name: "Write", Title: "T", Input: []byte(`{"a":[1]}`), Paths: []string{"x"}, Diff: "+x"},
			`{"id":"t","kind":"edit","name":"Write","title":"T","input":{"a":[1]},"paths":["x"],"diff":"+x"}`},
		{"tool.delta", ToolDelta{"t", "o"}, `{"id":"t","output":"o"}`},
		{"tool.completed", ToolCompleted{ID: "t", Kind: Fetch, URL: "u", Output: "o", ExitCode: new(0)},
			`{"id":"t","kind":"fetch","name":"","url":"u","output":"o","exit_code":0}`},
		{"tool.failed", ToolFailed(tool), toolJSON},
		{"request.opened", RequestOpened{ID: "q", Kind: Approval, Tool: tool, Grants: []string{"shell:a"}},
			`{"id":"q","kind":"approval","tool":` + toolJSON + `,"grants":["shell:a"]}`},
		{"request.resolved", RequestResolved{ID: "q", Kind: Approval, Decision: Deny, Reason: "no", Unattended: true},
			`{"id":"q","kind":"approval","decision":"deny","reason":"no","unattended":true}`},
		{"plan.updated", PlanUpdated{[]PlanStep{{"a", "pending"}}}, `{"steps":[{"text":"a","status":"pending"}]}`},
		{"usage.updated", UsageUpdated{new(int64(1)), new(int64(2)), new(int64(3)), new(int64(4)), new(int64(5)), new(0.5), true},
			`{"input_tokens":1,"cache_read_tokens":2,"cache_write_tokens":3,"output_tokens":4,"reasoning_tokens":5,"cost_usd":0.5,"notional":true}`},
		{"context.updated", ContextUpdated{1, 2}, `{"used":1,"window":2}`},
		{"context.compacted", ContextCompacted{2, 1, true}, `{"before":2,"after":1,"by_handover":true}`},
		{"harness.switched", HarnessSwitched{From: "a", To: "b", Turns: 2, Omitted: 1}, `{"from":"a","to":"b","resumed":false,"turns":2,"omitted":1}`},
		{"request.opened", RequestOpened{ID: "q", Kind: Question, Agent: "a/b", Fields: []Field{{"Which?", []Option{{"x", "the x"}}, true, true}}},
			`{"id":"q","kind":"question","agent":"a/b","fields":[{"text":"Which?","options":[{"label":"x","description":"the x"}],"multiple":true,"closed":true}]}`},
		{"request.opened", RequestOpened{ID: "q", Kind: Plan, Plan: "# Do"}, `{"id":"q","kind":"plan","plan":"# Do"}`},
		{"request.resolved", RequestResolved{ID: "q", Kind: Question, Decision: Accept, Answers: [][]string{{"x"}, {}}},
			`{"id":"q","kind":"question","decision":"accept","answers":[["x"],[]]}`},
		{"agent.started", AgentStarted{"a", "s2", "r2", "t", "h", true},
			`{"name":"a","session":"s2","run":"r2","call":"t","harness":"h","background":true}`},
		{"agent.finished", AgentFinished{"a", "s2", "r2", "completed", "hi", usage},
			`{"name":"a","session":"s2","run":"r2","outcome":"completed","text":"hi","usage":{"input_tokens":0}}`},
		{"artifact.created", ArtifactCreated{Attachment{"a.png", "image/png", 3, "b1"}, "t"},
			`{"file":{"name":"a.png","media_type":"image/png","size":3,"blob":"b1"},"call":"t"}`},
		{"harness.switched", HarnessSwitched{From: "a", To: "b", Turns: 1, Cause: CodeRateLimited},
			`{"from":"a","to":"b","cause":"rate_limited","resumed":false,"turns":1}`},
		{"files.changed", FilesChanged{[]FileChange{{Path: "b", From: "a", Status: FileRenamed, Added: 1, Removed: 2}}},
			`{"files":[{"path":"b","from":"a","status":"renamed","added":1,"removed":2}]}`},
		{"files.restored", FilesRestored{[]FileChange{{Path: "a", Status: FileDeleted, Binary: true}}, []string{"r2"}, []string{"r0"}},
			`{"files":[{"path":"a","status":"deleted","added":0,"removed":0,"binary":true}],"runs":["r2"],"redone":["r0"]}`},
		{"quota.updated", QuotaUpdated{[]QuotaWindow{{Name: "weekly", Used: new(0.5), Resets: time.Date(2026, 1, 9, 0, 0, 0, 0, time.UTC)}, {Name: "daily"}}},
			`{"windows":[{"name":"weekly","used":0.5,"resets":"2026-01-09T00:00:00Z"},{"name":"daily"}]}`},
		{"flow.started", FlowStarted{"f", true, "n", []StepDefinition{{Step: "a/b", ID: "b", Kind: "turn", Needs: []string{"c"}, Repeats: "for_each"}}},
			`{"name":"f","resumed":true,"node":"n","graph":[{"step":"a/b","id":"b","kind":"turn","needs":["c"],"repeats":"for_each"}]}`},
		{"step.started", StepStarted{StepPlace{"a[0]", "a", "a", "command", "x"}, 2, "", []string{"ls"}},
			`{"path":"a[0]","parent":"a","step":"a","kind":"command","label":"x","attempt":2,"command":["ls"]}`},
		{"step.finished", StepFinished{StepPlace: StepPlace{Path: "a", Step: "a", Kind: "command"}, Outcome: "failed", Error: "no", ExitCode: new(1)},
			`{"path":"a","step":"a","kind":"command","outcome":"failed","error":"no","exit_code":1}`},
		{"progress", Progress{"wait"}, `{"text":"wait"}`},
		{"notice", Notice{Topic: "leak", Text: "x", Run: "r0"}, `{"topic":"leak","text":"x","run":"r0"}`},
		{"native", Native{[]byte(`{"a":1,"a":2}`)}, `{"message":{"a":1,"a":2}}`},
		{"from.the.future", Unknown{"from.the.future", map[string]any{"b": "x", "a": 1.0}}, `{"a":1,"b":"x"}`},
		{"from.the.future", Unknown{Name: "from.the.future"}, `{}`},
	} {
		delete(untested, c.typ)
		t.Run(c.typ, func(t *testing.T) {
			e := wrap(c.data)
			roundTrip(t, e, envelopeOf(c.typ, c.json))
			if want := strings.HasPrefix(c.typ, "run.") && c.typ != "run.started"; e.Ends() != want {
				t.Errorf("Ends() = %v, want %v", e.Ends(), want)
			}

			e.Blob = "b9"
			withBlob := strings.Replace(`{"blob":"b9",`+c.json[1:], ",}", "}", 1)
			roundTrip(t, e, envelopeOf(c.typ, withBlob))
		})
	}
	if len(untested) > 0 {
		t.Errorf("types without a case: %v", slices.Sorted(maps.Keys(untested)))
	}
}

func TestMarshalTakesWhatToolsProduce(t *testing.T) {
	got, err := wrap(ToolStarted{Name: "a\xffb", Input: []byte("{\n  \"k\": \"\xff\"\n}")}).MarshalJSON()
	want := envelopeOf("tool.started", "{\"id\":\"\",\"kind\":\"\",\"name\":\"a\uFFFDb\",\"input\":{\"k\":\"\uFFFD\"}}")
	if err != nil || string(got) != want {
		t.Errorf("MarshalJSON() = %s, %v\nwant %s", got, err, want)
	}
}

func TestMarshalRefusesAnEventWithoutData(t *testing.T) {
	if got, err := (Event{}).MarshalJSON(); err == nil {
		t.Errorf("MarshalJSON() = %s, want an error", got)
	}
}

func TestDecodeLaysObjectsOverEachOther(t *testing.T) {
	got, err := Decode("tool.completed", []byte(`{"id":"t","output":"pre"}`), nil, []byte(`{"output":"preview and all","new":1}`))
	if diff := cmp.Diff(ToolCompleted{ID: "t", Output: "preview and all"}, got); err != nil || diff != "" {
		t.Errorf("Decode() error %v (-want +got):\n%s", err, diff)
	}
	if _, err := Decode("progress", []byte(`{"text":1}`)); err == nil || !strings.Contains(err.Error(), "progress") {
		t.Errorf("Decode() of a wrong type = %v, want an error that names the event", err)
	}
}

func TestOnlyApprovalsAllow(t *testing.T) {
	for d, want := range map[Decision]bool{AllowOnce: true, AllowSession: true, AllowAlways: true, Deny: false, Expired: false, "": false, "yes": false} {
		if d.Allows() != want {
			t.Errorf("Decision(%q).Allows() = %v, want %v", d, !want, want)
		}
	}
}

func BenchmarkMarshalJSON(b *testing.B) {
	e := wrap(MessageDelta{"m1", strings.Repeat("some text ", 10)})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := e.MarshalJSON(); err != nil {
			b.Fatal(err)
		}
	}
}
