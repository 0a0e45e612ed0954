//go:build unix

package compat

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/flow"
)

func TestReleasedHomesOpen(t *testing.T) {
	eachReleasedHome(t, func(t *testing.T, was inventory) {
		h := openHome(t, was.Root, reins.Options{})
		h.wantShown(was.Shown)
		h.carryOn(was)
	})
}

func TestBreaksOfAHomeAreCaught(t *testing.T) {
	eachReleasedHome(t, func(t *testing.T, was inventory) {
		db := must(sql.Open("sqlite", filepath.Join(was.Root, "home", "reins.db")))
		must(db.Exec(`DELETE FROM schedules; UPDATE events SET data = '{}' WHERE type = 'plan.updated'`))
		check(db.Close())
		got := strings.Join(lost(was.Shown, openHome(t, was.Root, reins.Options{}).show()), "\n")
		if !strings.Contains(got, ".schedules.length") || !strings.Contains(got, "was Draw") {
			t.Errorf("the losses found are\n%s", got)
		}
	})
}

// TestFurnishAHome keeps the home if REINS_TEST_RELEASE names a release that has none.
func TestFurnishAHome(t *testing.T) {
	t.Parallel()
	release, root := os.Getenv("REINS_TEST_RELEASE"), must(filepath.EvalSymlinks(t.TempDir()))
	if release != "" {
		root = "/tmp/reins-release" // which says nothing of the machine
		check(os.Mkdir(root, 0o700))
		t.Cleanup(func() { check(os.RemoveAll(root)) })
	}
	archive := furnish(t, root)
	was := unpack(t, archive)
	openHome(t, was.Root, reins.Options{}).wantShown(was.Shown)
	if release != "" && !t.Failed() {
		file := must(os.OpenFile("testdata/home-"+release+".zip", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
		must(file.Write(archive))
		check(file.Close())
	}
}

func eachReleasedHome(t *testing.T, test func(*testing.T, inventory)) {
	t.Parallel()
	archives := must(filepath.Glob("testdata/home-*.zip"))
	if len(archives) == 0 {
		t.Fatal("no home is kept; see docs/compatibility.md")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) { test(t, unpack(t, must(os.ReadFile(archive)))) })
	}
}

// A home is a runtime on root/home, whose workspace is root/work.
type home struct {
	*reins.Runtime
	t          *testing.T
	root, work string
}

func environ(root string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func openHome(t *testing.T, root string, opts reins.Options) *home {
	opts.Home, opts.Env, opts.Drivers = filepath.Join(root, "home"), environ(root), []driver.Driver{&scribe{}}
	rt := must(reins.Open(t.Context(), opts))
	t.Cleanup(func() { check(rt.Close()) })
	return &home{rt, t, root, filepath.Join(root, "work")}
}

func (h *home) session(ref string) *reins.Session { return must(h.Session(h.t.Context(), ref)) }

func (h *home) flowID() string {
	return must(h.Sessions(h.t.Context(), reins.SessionQuery{Group: flow.Group}))[0].ID
}

func (h *home) arena() *compare.Arena {
	return compare.NewArena(h.Runtime, filepath.Join(h.root, "home"), environ(h.root))
}

// request waits for the run to ask something.
func (h *home) request(run *reins.Run) (id string) {
	var last event.Data
	for e, err := range run.Events(h.t.Context()) {
		if request, ok := must(e, err).Data.(event.RequestOpened); ok {
			return request.ID
		}
		last = e.Data
	}
	h.t.Fatalf("the run asked nothing, and ended with %+v", last)
	return ""
}

// show returns, as JSON, all that a user can read of the home.
func (h *home) show() []byte {
	ctx, chat := h.t.Context(), h.session("chat")
	var sessions []any
	for _, group := range []string{"", flow.Group} {
		for _, info := range must(h.Sessions(ctx, reins.SessionQuery{Group: group})) {
			sessions = append(sessions, h.showSession(info.ID))
		}
	}
	return must(json.Marshal(map[string]any{
		"sessions":    sessions,
		"found":       must(h.Sessions(ctx, reins.SessionQuery{Search: "aubergine"})),
		"memo":        must(chat.Memo(ctx)),
		"commands":    must(chat.Commands(ctx)),
		"diff":        must(chat.Diff(ctx, reins.DiffOptions{})),
		"unmerged":    must(h.session("aside").DiffWorktree(ctx, reins.DiffOptions{})),
		"usage":       must(h.Usage(ctx, reins.UsageQuery{By: []reins.UsageKey{reins.ByDay, reins.ByHarness, reins.ByModel}, Zone: time.UTC})),
		"quotas":      must(h.Quotas(ctx)),
		"schedules":   must(h.Schedules(ctx)),
		"comparisons": must(h.arena().List()),
	}))
}

func (h *home) showSession(id string) any {
	ctx, s := h.t.Context(), h.session(id)
	var events, files, subagents []any
	for e, err := range s.Events(ctx, 0) {
		e = must(s.Expand(ctx, must(e, err)))
		switch data := e.Data.(type) {
		case event.MessageUser:
			for _, a := range data.Attachments {
				files = append(files, must(s.Attachment(ctx, a)))
			}
		case event.ArtifactCreated:
			files = append(files, must(s.Attachment(ctx, data.File)))
		case event.AgentStarted:
			subagents = append(subagents, h.showSession(data.Session))
		}
		events = append(events, e)
	}
	return map[string]any{"info": must(s.Info(ctx)), "events": events, "files": files, "subagents": subagents}
}

func (h *home) wantShown(was []byte) {
	h.t.Helper()
	if losses := lost(was, h.show()); len(losses) > 0 {
		h.t.Errorf("the home is not shown as it was:\n%s", strings.Join(losses, "\n"))
	}
}

// lost returns what one JSON value had that another lacks. That may have more fields.
func lost(was, now []byte) (losses []string) {
	inUTC := func(value any) any {
		if t, err := time.Parse(time.RFC3339Nano, fmt.Sprint(value)); err == nil {
			return t.UTC()
		}
		return value
	}
	old, present := flatten(was), flatten(now)
	for _, at := range slices.Sorted(maps.Keys(old)) {
		if inUTC(old[at]) != inUTC(present[at]) {
			losses = append(losses, fmt.Sprintf("%s was %.200s, and is %.200s", at, fmt.Sprint(old[at]), fmt.Sprint(present[at])))
		}
	}
	return losses
}

// carryOn uses what the home keeps and does not show.
func (h *home) carryOn(was inventory) {
	ctx, chat := h.t.Context(), h.session("chat")
	want := func(what string, got, want any) {
		h.t.Helper()
		if got != want {
			h.t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	say := func(s *reins.Session, text string) string {
		return must(s.Do(ctx, reins.Prompt{Text: text, Settings: reins.Settings{Harness: "first"}})).Text
	}

	seq := must(chat.Info(ctx)).LastSeq
	must(chat.Do(ctx, firstPrompt))
	want("events after a repeated submit", must(chat.Info(ctx)).LastSeq, seq)

	sent := say(chat, "echo")
	want("the native session is resumed", strings.HasPrefix(sent, "resumed native-first\n"), true)
	want("the turn that it missed is handed over", strings.Contains(sent, "Remember the aubergine."), true)
	want("a turn that it has seen is handed over", strings.Contains(sent, "run cargo test"), false)

	want("the session's grant", say(chat, "run cargo test"), "allowed")
	want("the project's grant", say(h.session("imported"), "run make"), "allowed")
	want("no grant", say(h.session("imported"), "run cargo test"), "denied")
	_, trusted, err := h.Trusted(ctx, h.work)
	want("trusted", must(trusted, err), true)

	must(chat.Undo(ctx, reins.UndoOptions{}))
	want("files after an undo", len(must(filepath.Glob(h.work+"/*.txt"))), 0)
	must(h.session("aside").MergeWorktree(ctx))
	want("a merged file", string(must(os.ReadFile(h.work+"/aside.txt"))), "by second\n")

	h.fire()
	want("firings", len(must(h.Schedule(ctx, "yearly")).Firings), 2)

	st := backstage.Of(h.Runtime).Store
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Authorization", "Bearer "+was.Token)
	caller := must(must(access.New(access.Options{Store: st})).Identify(request))
	want("the token's holder", fmt.Sprint(caller.Name, " ", caller.ReadOnly), "reader true")

	id := h.flowID()
	turns := must(h.Usage(ctx, reins.UsageQuery{Session: id})).Total.Turns
	f := must(flow.New(h.Runtime).Resume(ctx, id, flow.ResumeOptions{Wait: true, Here: true}))
	check(f.Session.Answer(ctx, h.request(f.Run), reins.Reply{Decision: event.Accept}))
	want("the flow's output", strings.TrimSpace(must(f.Run.Result(ctx)).Text), "built")
	f.Settle()
	want("the flow's turns", must(h.Usage(ctx, reins.UsageQuery{Session: id})).Total.Turns, turns)
	want("the flow's commands", string(must(os.ReadFile(h.root+"/effects"))), "build\nship\n")
}
