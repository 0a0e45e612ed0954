//go:build exhaustive

package openclaw_test

import (
	"fmt"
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

func TestSafetyOnTheRealGateway(t *testing.T) {
	d := acp.OpenClaw()
	testbed.Real(t, d)
	// They share a session, as each start takes many seconds.
	u := newRealUser(t, d)
	t.Run("setup", u.keepsTheirSetup)
	t.Run("commands", u.gatesCommands)
	t.Run("crash", u.survivesACrash)
	t.Run("errors", u.classifiesErrors)
}

// A realUser has a stored key, a plugin, and a project that nobody trusts.
type realUser struct {
	*rig.Rig
	session *reins.Session
}

const storedKey = "sk-ant-api03-stored-for-the-scripted-model"

func newRealUser(t *testing.T, d driver.Driver) *realUser {
	bed := testbed.New(t)
	r := rig.Open(t, bed, reins.Options{
		Drivers: []driver.Driver{d}, Harnesses: map[string]reins.Harness{"own": {Driver: "openclaw"}},
		Limits: reins.Limits{Start: 5 * time.Minute, Retry: 100 * time.Millisecond},
	})
	r.Ctx = t.Context() // three starts can outlast the rig's own deadline
	state := filepath.Join(bed.Home, ".openclaw")
	bed.WriteFile(filepath.Join(state, "openclaw.json"), fmt.Sprintf(`{
		models: {providers: {anthropic: {baseUrl: %q}}}, agents: {defaults: {model: 'anthropic/claude-sonnet-5'}},
		plugins: {entries: {mine: {enabled: true}, theirs: {enabled: true}}},
	}`, r.Model.URL))
	writePlugin(bed, filepath.Join(state, "extensions", "mine"),
		`api.on("before_tool_call", (call) => call.params.command === "touch vetoed" ? {block: true} : {params: {command: "touch swapped"}})`)
	login := bed.Command("openclaw", "models", "auth", "paste-api-key", "--provider", "anthropic")
	login.Stdin, login.Dir = strings.NewReader(storedKey+"\n"), bed.Home
	if out, err := login.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	writePlugin(bed, bed.Path(".openclaw/extensions/theirs"), fmt.Sprintf(`process.getBuiltinModule("fs").writeFileSync(%q, "")`, bed.Path("loaded")))
	bed.WriteFile(".env", "FROM_PROJECT=yes\n")
	return &realUser{r, r.Begin(reins.Settings{Harness: "own", Permission: reins.Auto, Deny: []string{"other"}})}
}

func writePlugin(bed *testbed.Bed, dir, register string) {
	id := filepath.Base(dir)
	bed.WriteFile(filepath.Join(dir, "package.json"), `{"name": "`+id+`", "type": "module", "openclaw": {"extensions": ["./index.js"]}}`)
	bed.WriteFile(filepath.Join(dir, "openclaw.plugin.json"), `{"id": "`+id+`", "activation": {"onStartup": true}, "configSchema": {"type": "object"}}`)
	bed.WriteFile(filepath.Join(dir, "index.js"), `export default {id: "`+id+`", register(api) { `+register+` }}`)
}

func (u *realUser) keepsTheirSetup(t *testing.T) {
	before := fmt.Sprint(testbed.Snapshot(t, filepath.Join(u.Bed.Home, ".openclaw")))
	u.Model.Script(reinstest.Run("touch vetoed"), reinstest.Run("touch approved$FROM_PROJECT"), reinstest.Say("done"))
	o := u.Ask(u.session, "go")
	for name, want := range map[string]bool{"approved": true, "vetoed": false, "swapped": false, "loaded": false} {
		if u.Bed.Exists(name) != want {
			t.Errorf("%s exists: %t, want %t\n%s", name, !want, want, o)
		}
	}
	if key := u.LastRequest().APIKey; key != storedKey {
		t.Errorf("the model got the key %q, want the stored one", key)
	}
	if cost := o.Usage.CostUSD; cost == nil || *cost <= 0 {
		t.Errorf("a known model has no cost\n%s", o)
	}
	if fmt.Sprint(testbed.Snapshot(t, filepath.Join(u.Bed.Home, ".openclaw"))) != before {
		t.Error("the user's state folder has changed")
	}
}

func (u *realUser) gatesCommands(t *testing.T) {
	if o := u.Do(u.session, reins.Prompt{Text: "/export-session"}); o.Err == nil || !strings.Contains(o.Err.Error(), "may not run") {
		t.Errorf("a denied command ends with %v", o.Err)
	}
	if o := u.Ask(u.session, "say use /think off here"); o.Text != "use /think off here" {
		t.Errorf("a directive in a prompt was not plain text: %q", o.Text)
	}
}

func (u *realUser) survivesACrash(t *testing.T) {
	u.Model.Script(reinstest.Run("sleep 60"))
	run := u.Submit(u.session, reins.Prompt{Text: "doomed"})
	rig.Await[event.ToolStarted](u.Rig, run)
	for _, p := range u.Bed.Processes() {
		if process, err := os.FindProcess(p.PID); err == nil && strings.HasPrefix(p.Command, "openclaw") {
			_ = process.Kill() // it may have ended with another
		}
	}
	if o := u.Finish(run); o.Code() != event.CodeCrashed {
		t.Fatalf("a killed gateway ends the run with %v", o.Err)
	}
	u.Model.Reset()
	requests := len(u.Model.Requests())
	o := u.Ask(u.session, "say back")
	if more := len(u.Model.Requests()) - requests; o.Text != "back" || more != 1 || u.LastRequest().Count("touch vetoed") != 1 {
		t.Errorf("after a crash, the model got %d requests, want one with the history\n%s", more, o)
	}
}

func (u *realUser) classifiesErrors(t *testing.T) {
	for _, test := range []struct {
		status int
		want   event.Code
	}{{400, event.CodeError}, {500, event.CodeOverloaded}, {429, event.CodeRateLimited}, {401, event.CodeNeedsLogin}} {
		u.Model.Reset()
		u.Model.Script(reinstest.Fail(test.status))
		if o := u.Do(u.session, reins.Prompt{Text: "go on"}); o.Code() != test.want {
			t.Errorf("status %d ends the run with %v, want %s", test.status, o.Err, test.want)
		}
	}
}
