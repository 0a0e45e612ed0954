//go:build unix

package acpagent

import (
	"context"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="

func TestEveryKindOfBlockReachesTheHarness(t *testing.T) {
	e := newWorld(t).onPuppet(plain, func(_ context.Context, turn *driver.Turn) error {
		got := []string{turn.Text}
		for _, f := range turn.Images {
			got = append(got, f.Name+" "+f.MediaType)
		}
		for _, f := range turn.Files {
			got = append(got, f.Name+" "+string(f.Data))
		}
		return say(turn, "%s", strings.Join(got, "|"))
	})
	image := `{"type":"image","mimeType":"image/png","data":"` + pixel + `"}`
	prompt := e.send(methodPrompt, `{$S,"prompt":[%s]}`, strings.Join([]string{
		`{"type":"text","text":"compare "}`, `{"type":"resource_link","name":"a b.go","uri":"file:///w/a%20b.go"}`,
		`{"type":"text","text":" with "}`, `{"type":"resource","resource":{"uri":"file:///w/c.go#L2:3","text":"unsaved"}}`,
		`{"type":"resource","resource":{"uri":"zed://notes","blob":"aGk="}}`, image,
	}, ","))
	equal(t, e.ends(prompt, stopEndTurn), "compare `/w/a b.go` with `/w/c.go#L2:3`\n`zed://notes`|image-3.png image/png|c.go unsaved|context hi")
	mentions(t, e.ends(e.send(methodPrompt, `{$S,"prompt":[%s]}`, image), stopEndTurn), "image-1.png")
	untyped := strings.Replace(image, "image/png", "", 1)
	mentions(t, e.ends(e.send(methodPrompt, `{$S,"prompt":[%s]}`, untyped), stopEndTurn), "image-1 image/png")

	equal(t, e.serve().initialize(plain).load(e.id).updated("user_message_chunk", `"image"`).Text("content.data"), pixel)
}

func busyTurn(_ context.Context, turn *driver.Turn) error {
	edit := event.Tool{ID: "e", Kind: event.Edit, Name: "Edit", Paths: []string{"a.go"}, Diff: "--- a/a.go\n+++ b/a.go\n@@ -7 +7 @@\n-old\n+new\n"}
	test := event.Tool{ID: "t", Kind: event.Shell, Name: "Bash", Command: "go test", Input: []byte(`{"command":"go test"}`)}
	failed := test
	failed.Output, failed.ExitCode = "```\nFAIL", new(2)
	hidden := event.Tool{ID: "p", Kind: event.Other, Name: "plan_update"}
	for _, data := range []event.Data{
		event.ThoughtDelta{ID: "th", Text: "hm"},
		event.ToolStarted(hidden), event.PlanUpdated{Steps: []event.PlanStep{{Text: "fix", Status: "in_progress"}}}, event.ToolCompleted(hidden),
		event.ToolStarted(edit), event.ToolCompleted(edit),
		event.ToolStarted(test), event.ToolDelta{ID: "t", Output: "```\n"}, event.ToolFailed(failed),
		event.Notice{Text: "Mind this."}, event.ContextCompacted{Before: 9000, After: 2000}, event.PlanUpdated{},
		event.MessageCompleted{ID: "1", Text: "One."}, event.MessageCompleted{ID: "2", Text: "Two."},
		event.ContextUpdated{Used: 2000, Window: 10000},
		event.UsageUpdated{Input: new(int64(5)), CacheRead: new(int64(10)), Output: new(int64(2)), CostUSD: new(0.25)},
	} {
		turn.Emit(data)
	}
	return nil
}

func TestATurnIsShownAsEditorsExpect(t *testing.T) {
	e := newWorld(t).onPuppet(plain, busyTurn)
	equal(t, e.result(e.submit("go")).Text("usage"), `{"cachedReadTokens":10,"inputTokens":5,"outputTokens":2,"totalTokens":17}`)
	equal(t, e.transcript(e.id), []string{
		"agent_thought_chunk hm", "plan",
		"tool_call edit in_progress Edit a.go", "tool_call_update edit completed Edit a.go",
		"tool_call execute in_progress Run go test", "tool_call_update", "tool_call_update execute failed Run go test",
		"tool_call other completed Mind this.", "tool_call other completed Compacted the context from 9.0k to 2.0k tokens.", "plan",
		"agent_message_chunk One.", "agent_message_chunk Two.", "usage_update", "usage_update",
	})
	edit, path := e.updated("tool_call_update", `"edit"`), quote(e.Path("a.go"))
	equal(t, edit.Text("content"), `[{"newText":"new\n","oldText":"old\n","path":`+path+`,"type":"diff"}]`)
	equal(t, edit.Text("locations"), `[{"line":7,"path":`+path+`}]`)
	equal(t, e.updated("tool_call_update", `"failed"`).Text("content.0.content.text"), "````\n```\nFAIL\n````")

	equal(t, e.prompt("again"), "One.\n\nTwo.One.\n\nTwo.")
	equal(t, e.updated("usage_update", "0.5").String(), `{"cost":{"amount":0.5,"currency":"USD"},"sessionUpdate":"usage_update","size":10000,"used":2000}`)
}

func TestNewerUpdatesGoToEditorsThatHaveThem(t *testing.T) {
	e := newWorld(t).onPuppet(rich, busyTurn)
	e.prompt("go")
	equal(t, e.transcript(e.id)[7:9], []string{"notice Mind this.", "compaction_update completed"})
}

func TestArtifactsAreCards(t *testing.T) {
	e := newWorld(t).onPuppet(plain, func(_ context.Context, turn *driver.Turn) error {
		turn.Artifact("", driver.File{Name: "a.png", MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")})
		turn.Artifact("", driver.File{Name: "b.txt", MediaType: "text/plain", Data: []byte("b")})
		return say(turn, "made")
	})
	equal(t, e.prompt("go"), "made")
	equal(t, e.updated("tool_call", "a.png").Text("content.0.content.type"), "image")
	mentions(t, e.updated("tool_call", "b.txt").String(), "reins artifacts "+e.id)
}

func TestLongTextArrivesOnceInShortLines(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	long := strings.Repeat("€", 100_000)
	equal(t, e.prompt("echo "+long) == long, true)
	e.prompt("big 1000000")

	later := e.serve().initialize(plain).load(e.id)
	equal(t, later.prompt("echo .") == long+"big done.", true)
	for _, m := range later.heard {
		if len(m) > 2*maxChunk {
			t.Errorf("got a line of %d bytes: %.200s", len(m), m)
		}
	}
}

func TestCancelCatchesAPromptAtAnyStage(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	unstarted := e.submit("pace 1000 1000")
	e.cancel()
	e.ends(unstarted, stopCancelled)

	running := e.submit("pace 100000 5")
	e.updated("agent_message_chunk", "")
	queued := e.submit("echo never")
	e.updated("tool_call", "waits for an earlier one")
	e.write(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":"` + queued + `"}}`)
	e.ends(queued, stopCancelled)
	e.cancel()
	e.ends(running, stopCancelled)
	equal(t, e.prompt("echo next"), "next")
}

func TestARunFromElsewhereIsShown(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	_, err := e.stored(e.id).Do(t.Context(), reins.Prompt{Text: "echo from the browser"})
	must(t, err)
	e.updated("user_message_chunk", "echo from the browser")
	e.updated("agent_message_chunk", "from the browser")
}
