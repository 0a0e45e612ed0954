package acp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A latecomer is a person who approves after a while.
type latecomer struct {
	driver.Sink
	delay time.Duration
}

func (p latecomer) Authorize(ctx context.Context, _ driver.Action) driver.Verdict {
	select {
	case <-time.After(p.delay):
		return driver.Verdict{Allow: true}
	case <-ctx.Done():
		return driver.Verdict{}
	}
}

func TestSafetyApprovalThatOutlastsAHookIsDenied(t *testing.T) {
	write := hookQuery{ID: "1", Tool: "Write", Input: wire.Raw(`{"path": "/a"}`)}
	for delay, want := range map[time.Duration]bool{time.Minute: true, hookLimit: false} {
		synctest.Test(t, func(t *testing.T) {
			turn := Kimi().New(driver.Config{}).(kimiConn).begin(t.Context(), latecomer{delay: delay})
			defer turn.endAsking()
			start := time.Now()
			got := kimiScreen(t.Context(), turn, driver.Harness{}, write)
			if waited := time.Since(start); got.Allow != want || waited >= hookLimit || !want && !strings.Contains(got.Reason, "again") {
				t.Errorf("after %v on a fake clock, the hook was told %+v", waited, got)
			}
			time.Sleep(hookLimit)
			if _, cleared := turn.events.approvals.recall(write.action()); cleared != want {
				t.Errorf("an approval after %v cleared the call: %t", delay, cleared)
			}
		})
	}
}

func TestSafetyHookDeniesWhatItCannotRead(t *testing.T) {
	turn := Kimi().New(driver.Config{}).(kimiConn).begin(t.Context(), latecomer{})
	defer turn.endAsking()
	scope := &driver.Scope{}
	defer scope.Close(t.Context())
	url, err := serveHook(scope, func(ctx context.Context, q hookQuery) driver.Verdict {
		return kimiScreen(ctx, turn, driver.Harness{}, q)
	})
	if err != nil {
		t.Fatal(err)
	}
	for body, want := range map[string]bool{`{"tool_name": "Write"}`: true, `{"tool_name": "Write"`: false, `{}`: false} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		var got driver.Verdict
		if err := errors.Join(json.NewDecoder(response.Body).Decode(&got), response.Body.Close()); err != nil || got.Allow != want {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

func TestSafetyLinkDoesNotWidenAnAgentsOwnFolder(t *testing.T) {
	own, outside := t.TempDir(), t.TempDir()
	deep := filepath.Join(own, "a", "b")
	if err := errors.Join(os.MkdirAll(deep, 0o700), os.Symlink(outside, own+"/out"), os.Symlink(deep, own+"/in")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		own + "/a/output": true, own + "/out/secret": false, own + "/out/..": false, own + "/in/../..": false, "output": false,
	} {
		if got := readsWithin(own, driver.Action{Tool: event.Tool{Kind: event.Read, Paths: []string{path}}}); got != want {
			t.Errorf("%s is read unasked: %t", path, got)
		}
	}
}

func TestSafetyKimiCalls(t *testing.T) {
	describe := func(a *driver.Action) { describeKimiCall(a, "/home/me") }
	checkReading(t, describe, "Edit", `{"path": "~/link/../a"}`, reading{Kind: event.Edit, Paths: []string{"/home/me/a"}})
	checkReading(t, describe, "Glob", `{"pattern": "*.go"}`, reading{Kind: event.Read, Paths: []string{"."}})
	checkReading(t, describe, "Glob", `{"pattern": "/etc/*"}`, reading{Kind: event.Read})
}
