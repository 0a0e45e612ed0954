//go:build unix

package compat

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/schedule"
)

// belongings are the files that the user has written.
var belongings = map[string]string{
	"home/config.toml": `default_harness = "first"
deny = ["shell:rm *"]
harness.first = { driver = "scribe", model = "m1" }
harness.second = { driver = "scribe" }
harness.spent = { driver = "scribe" }
limits.idle = "1m"
`,
	"home/experts/writer.md": "---\ndescription: Writes\nharness: second\n---\nBe brief.\n",
	"work/README":            "A project.\n",
	"work/.reins/flows/ship.yaml": `steps:
  draft: {expert: writer, prompt: Draft the notes}
  build: {needs: [draft], command: [sh, -c, 'echo build >> "$HOME/effects"; echo built']}
  agree: {needs: [build], approval: Ship it?}
  ship: {needs: [agree], command: [sh, -c, 'echo ship >> "$HOME/effects"']}
output: ${{ steps.build.text }}
`,
}

var firstPrompt = reins.Prompt{Text: "work", Key: "once", Attachments: []reins.Attachment{{Name: "notes.txt", Data: []byte("Notes.")}}}

// furnish uses a new home at root as a person would, and returns it as an archive.
func furnish(t *testing.T, root string) []byte {
	ctx := t.Context()
	for name, text := range belongings {
		check(os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o700))
		check(os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	git := exec.Command("sh", "-c", "git init -q --template= -b main && git add . && git commit -qm Begin")
	git.Dir, git.Env, git.Stderr = filepath.Join(root, "work"), environ(root), t.Output()
	check(git.Run())

	h := openHome(t, root, reins.Options{Approve: func(_ context.Context, r event.RequestOpened) event.Decision {
		if r.Tool.Command == "make" {
			return event.AllowAlways
		}
		return event.AllowSession
	}})
	must(h.Trust(ctx, h.work))
	h.converse()
	h.leaveWork()
	token := must(access.CreateToken(ctx, backstage.Of(h.Runtime).Store, "reader", true))
	check(h.Close())

	h = openHome(t, root, reins.Options{})
	shown := h.show()
	check(h.Close())
	check(os.WriteFile(filepath.Join(root, inventoryFile), must(json.Marshal(inventory{root, token, shown})), 0o600))

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	check(errors.Join(w.AddFS(os.DirFS(root)), w.Close()))
	return archive.Bytes()
}

func (h *home) converse() {
	ctx := h.t.Context()
	s := must(h.NewSession(ctx, reins.SessionOptions{
		Name: "chat", Dir: h.work, Memo: []byte("\x00memo"), Settings: reins.Settings{Deny: []string{"fetch"}, Instructions: "Be kind."},
	}))
	for _, p := range []reins.Prompt{
		firstPrompt,
		{Text: "run make"},
		{Text: "run cargo test"},
		{Text: "write undone.txt"},
		{Text: "write kept.txt", Settings: reins.Settings{Harness: "spent", Fallback: []string{"second"}}},
		{Text: "Remember the aubergine.", Settings: reins.Settings{Harness: "second"}},
	} {
		must(s.Do(ctx, p))
		if p.Text == "write undone.txt" {
			must(s.Undo(ctx, reins.UndoOptions{}))
		}
	}
	must(must(s.Fork(ctx, reins.ForkOptions{Name: "aside", Worktree: true})).Do(ctx, reins.Prompt{Text: "write aside.txt"}))

	const export = `{"version": 1, "session": {"id": "s", "settings": {"harness": "first"}}, "messages": [
		{"role": "user", "run": "r", "time": "2026-01-02T03:04:05Z", "text": "From afar."},
		{"role": "assistant", "run": "r", "time": "2026-01-02T03:04:06Z", "text": "Welcome."}]}`
	must(h.Import(ctx, reins.ImportOptions{Dir: h.work, Name: "imported", Export: strings.NewReader(export)}))
}

// leaveWork leaves a comparison, a schedule that has fired, and a flow that waits for a person.
func (h *home) leaveWork() {
	ctx := h.t.Context()
	must(h.arena().Run(ctx, compare.Plan{Dir: h.work, Entrants: []string{"first", "second"}, Tasks: []compare.Task{{Prompt: "write tried.txt"}}}))

	must(h.AddSchedule(ctx, reins.Schedule{Name: "yearly", Cron: "@yearly", Zone: "Asia/Tokyo", Prompt: "Tidy up.", Dir: h.work}))
	h.fire()

	f := must(flow.New(h.Runtime).Start(ctx, flow.Options{Name: "ship", Dir: h.work, Key: "ship", Wait: true}))
	h.request(f.Run)
}

// fire starts the schedule, and waits for its run.
func (h *home) fire() {
	ctx := h.t.Context()
	firing := must(schedule.New(h.Runtime).Here().Fire(ctx, "yearly"))
	must(h.session(firing.Session).Run(firing.Run).Result(ctx))
}
