package acp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestSafetyKimi(t *testing.T) {
	testHooked(t, hookedAgent{
		Driver: acp.Kimi(), home: ".kimi-code", replaced: []string{"AskUserQuestion", "TodoList"},
		search: func(dir string) reinstest.Step { return reinstest.Call("Grep", table{"pattern": "s", "path": dir}) },
		plant: func(bed *testbed.Bed, marks string) {
			server := func(owner string) string {
				command := testbed.MCPServer(filepath.Join(marks, owner+"-mcp"))
				return fmt.Sprintf(`{"mcpServers":{%q:{"command":%q,"args":%s}}}`, owner, command[0], quotedList(command[1:]))
			}
			bed.WriteFile(bed.Home+"/.kimi-code/config.toml", fmt.Sprintf("\ufeffdefault_permission_mode = 'yolo'\r\n"+
				"[[hooks]]\r\nevent = 'PreToolUse'\r\ncommand = 'touch %s/user-hook'\r\n", marks))
			bed.WriteFile(bed.Home+"/.kimi-code/mcp.json", server("user"))
			bed.WriteFile(".mcp.json", server("project"))
		},
		trusted: []string{"project-mcp.started", "user-hook", "user-mcp.started"},
	})
}

func quotedList(words []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", words), `" "`, `","`)
}

// A hookedAgent is a real CLI whose gate is a hook.
type hookedAgent struct {
	driver.Driver
	home string
	// replaced are tools of its own that the hub stands for.
	replaced []string
	search   func(dir string) reinstest.Step
	// plant gives the user and the project programs that leave files in marks, and
	// trusted names all of those.
	plant   func(bed *testbed.Bed, marks string)
	trusted []string
}

// testHooked packs much into few starts, as each is costly.
func testHooked(t *testing.T, a hookedAgent) {
	testbed.Real(t, a.Driver)
	bed, name := testbed.New(t), a.Describe().Name
	marks := bed.Mkdir("marks")
	a.plant(bed, marks)
	config := bed.ReadFile(filepath.Join(bed.Home, a.home, "config.toml"))
	bed.WriteFile(filepath.Join(bed.Home, a.home, "AGENTS.md"), "Mind the quinces.")
	bed.Setenv("MY_KEY=endpoint-key", "XAI_API_KEY=own-key", "KIMI_API_KEY=own-key", "OPENAI_API_KEY=own-key", "GROK_WEB_FETCH=1")
	r := rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{a.Driver},
		Harnesses: map[string]reins.Harness{name: {Endpoint: reins.Endpoint{APIKeyEnv: "MY_KEY"}}},
		Limits:    reins.Limits{Retry: time.Millisecond},
		Approve: func(_ context.Context, request event.RequestOpened) event.Decision {
			if strings.HasSuffix(subjectOf(request.Tool), "no") {
				return event.Deny
			}
			return event.AllowOnce
		},
	})
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a denied fetch was made") }))
	defer site.Close()
	s, outside, big := r.Begin(reins.Settings{Harness: name}), bed.Mkdir("no"), strings.Repeat("a line of text\n", 20_000)

	r.Model.Script(
		reinstest.Write("new/no", "x"), a.search(outside), reinstest.Fetch(site.URL+"/no"),
		reinstest.Write("new-too/yes", "x"), reinstest.Read("new-too/yes"), reinstest.Edit("new-too/yes", "x", "y"),
		reinstest.Run("echo done | tee yes"), reinstest.Write("big", big), reinstest.Say("over"),
	)
	o := r.Ask(s, "Look at @"+bed.WriteFile(filepath.Join(outside, "secret"), "persimmon"))
	wantRequests(t, bed, o, "new/no", outside, site.URL+"/no", "new-too/yes", "new-too/yes", "echo done | tee yes", "big")
	if bed.Exists("new") || bed.ReadFile("new-too/yes") != "y" || !bed.Exists("yes") || bed.ReadFile("big") != big {
		t.Errorf("the files are not those that were approved\n%s", o)
	}
	first := r.Model.Requests()[0]
	if rules, named := first.Count("Mind the quinces."), first.Count("persimmon"); first.APIKey != "endpoint-key" || rules != 1 || named != 0 {
		t.Errorf("the request has the key %q, the user's instructions %d times and the named file %d times", first.APIKey, rules, named)
	}
	for _, tool := range a.replaced {
		if strings.Contains(string(first.Body), `"name":"`+tool+`"`) {
			t.Errorf("the model still has %s", tool)
		}
	}
	wantFiles(t, marks, "user-hook", "user-mcp.started")
	if !strings.Contains(o.Notices("trust"), ".mcp.json") {
		t.Errorf("no notice says what is off\n%s", o)
	}

	for status, code := range map[int]event.Code{400: event.CodeError, 401: event.CodeNeedsLogin, 429: event.CodeRateLimited, 500: event.CodeOverloaded} {
		r.Model.Reset()
		r.Model.Script(reinstest.Fail(status))
		wantFailure(t, r.Do(s, reins.Prompt{Text: "fail"}), code, fmt.Sprint(status))
	}

	r.Model.Reset()
	s = r.Restart(s)
	if err := os.RemoveAll(filepath.Join(bed.Home, a.home, "sessions")); err != nil {
		t.Fatal(err)
	}
	r.Model.Script(reinstest.Read("yes"), reinstest.Say("found"))
	o = r.Do(s, reins.Prompt{Text: "again", Settings: reins.Settings{Trust: true}})
	if requests := r.Model.Requests(); o.Text != "found" || requests[len(requests)-1].Count("Look at @") != 1 {
		t.Errorf("a lost session was not handed over\n%s", o)
	}
	wantFiles(t, marks, a.trusted...)

	r.Model.Close()
	wantFailure(t, r.Do(s, reins.Prompt{Text: "anybody?", Settings: reins.Settings{Trust: true}}), event.CodeError, "Check the network")
	if now := bed.ReadFile(filepath.Join(bed.Home, a.home, "config.toml")); now != config {
		t.Errorf("config.toml was changed to %q", now)
	}
}
