package harness_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

// readOffline are the harnesses whose files Reins reads.
var readOffline = []string{"claude", "codex", "gemini", "opencode", "pi"}

func drivers(names ...string) []driver.Driver {
	return slices.DeleteFunc(harness.All(), func(d driver.Driver) bool { return !slices.Contains(names, d.Describe().Name) })
}

// A session that Reins began goes on in the real CLI, and all of it is then read.
func TestSessionReopensInTheCLIAndIsRead(t *testing.T) {
	t.Parallel()
	for _, d := range drivers(readOffline...) {
		name := d.Describe().Name
		t.Run(name, func(t *testing.T) {
			testbed.Real(t, d)
			t.Parallel()
			bed := testbed.New(t)
			bed.Setenv("THE_KEY=endpoint-key")
			reopenAndRead(t, name, rig.Open(t, bed, reins.Options{
				Drivers: drivers(name), Harnesses: map[string]reins.Harness{name: {Endpoint: reins.Endpoint{APIKeyEnv: "THE_KEY"}}},
			}))
		})
	}
}

func reopenAndRead(t *testing.T, name string, r *rig.Rig) {
	cli := r.Bed.CLI(name, r.Model.URL)
	r.Model.Script(reinstest.Say("first-answer"))
	session := r.Begin(reins.Settings{Harness: name})
	r.Ask(session, "first-question")
	r.Restart(session)
	id := onlySession(t, r).ID
	first := history(t, r, name, id)

	command, err := r.NativeCommand(r.Ctx, name, r.Bed.Dir, id)
	if err != nil || command.Args[0] != name || command.Dir != r.Bed.Dir || len(command.Env) > 0 || strings.Contains(command.String(), "endpoint-key") {
		t.Fatalf("got the command %s and %v", command, err)
	}
	file := r.Bed.WriteFile("a.txt", "old\n")
	r.Model.Script(reinstest.Read(file), reinstest.Edit(file, "old", "new"), reinstest.Run("echo out; exit 3"), reinstest.Think("hm", "done"))
	began := time.Now().Add(-time.Second)
	if name == "codex" { // whose thread keeps asking for approval, with nobody to give it
		command.Args = append(command.Args, "-c", `approval_policy="never"`, "-c", `sandbox_mode="danger-full-access"`)
	}
	cli.Ask("mend-it", command.Args[1:]...)
	if requests := r.Model.Requests(); len(requests) < 2 || requests[1].Count("first-answer") != 1 {
		t.Errorf("after %s, the model did not get the first turn: %+v", command, requests)
	} else if key := requests[1].APIKey; name == "codex" && key != "endpoint-key" {
		t.Errorf("the endpoint got the key %q", key)
	}
	home := contents(t, r.Bed.Home)

	// OpenCode has the model name its sessions.
	if s := onlySession(t, r); s.Harness != name || s.Title != "first-question" && s.Title != "Scripted session" || s.Updated.Before(began) {
		t.Errorf("got the session %+v", s)
	}
	events := history(t, r, name, id)
	if diff := cmp.Diff(first, events[:min(len(first), len(events))]); diff != "" {
		t.Fatalf("the history no longer begins as it did:\n%s", diff)
	}
	got := outline(events[min(1, len(events)):])
	if len(got) == 6 && (strings.HasPrefix(got[2], "read a.txt") || strings.HasPrefix(got[2], "shell cat")) && strings.Contains(got[2], "old") {
		got[2] = "a look at the file"
	}
	wantLines(t, got, "first-answer", "> mend-it", "a look at the file", "edit a.txt: -old +new", "failed shell echo out; exit 3 (3): out", "done")
	for _, e := range events[len(first):] {
		if _, prompt := e.Data.(event.MessageUser); e.Time.Before(began) || e.Source.Harness != name || !prompt && e.Source.Model == "" {
			t.Errorf("%s has the time %v and the source %v", e.Type(), e.Time, e.Source)
		}
		if call, ok := e.Data.(event.ToolFailed); ok && !strings.Contains(string(call.Input), "exit 3") {
			t.Errorf("the command has the input %s", call.Input)
		}
	}
	if diff := cmp.Diff(home, contents(t, r.Bed.Home)); diff != "" {
		t.Errorf("reading changed the home:\n%s", diff)
	}
}

func onlySession(t testing.TB, r *rig.Rig) driver.NativeSession {
	t.Helper()
	sessions, err := r.NativeSessions(r.Ctx, "", r.Bed.Dir)
	if err != nil || len(sessions) != 1 {
		t.Fatalf("got the sessions %+v and %v, want one", sessions, err)
	}
	return sessions[0]
}

func history(t testing.TB, r *rig.Rig, name, id string) (events []event.Event) {
	t.Helper()
	for e, err := range r.NativeHistory(r.Ctx, name, r.Bed.Dir, id) {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

// outline returns a line for each event.
func outline(events []event.Event) (lines []string) {
	for _, e := range events {
		switch data := e.Data.(type) {
		case event.MessageUser:
			lines = append(lines, "> "+data.Text)
		case event.MessageCompleted:
			lines = append(lines, data.Text)
		case event.ToolCompleted:
			lines = append(lines, outlineCall(event.Tool(data)))
		case event.ToolFailed:
			lines = append(lines, "failed "+outlineCall(event.Tool(data)))
		case event.Notice:
			lines = append(lines, "notice:"+data.Text[strings.LastIndex(data.Text, ":")+1:])
		default:
			lines = append(lines, e.Type())
		}
	}
	return lines
}

func outlineCall(call event.Tool) string {
	line := string(call.Kind) + " " + call.Command
	if call.Kind == event.Other {
		line += call.Name
	}
	var names []string
	for _, path := range call.Paths {
		names = append(names, filepath.Base(path))
	}
	line += strings.Join(names, "")
	if call.ExitCode != nil && *call.ExitCode != 0 {
		line += fmt.Sprintf(" (%d)", *call.ExitCode)
	}
	if _, hunk, found := strings.Cut(call.Diff, "\n+++ "); found {
		changes := slices.DeleteFunc(strings.Split(hunk, "\n")[1:], func(l string) bool { return l == "" || l[0] == '@' })
		return line + ": " + strings.Join(changes, " ")
	}
	return line + ": " + strings.TrimSpace(call.Output)
}

func wantLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the history differs (-want +got):\n%s", diff)
	}
}

// contents returns a hash of each file under dir.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	hashes := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		hashes[path] = fmt.Sprintf("%x", sha256.Sum256(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return hashes
}
