//go:build unix

package acpagent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/testbed"
)

func TestLoadReplaysAndResumeDoesNot(t *testing.T) {
	w := newWorld(t)
	first := w.serve().initialize(plain).open()
	first.prompt("big 3")
	first.set("harness", "twin")
	first.prompt("echo two")
	must(t, first.hangUp())

	history := []string{
		"user_message_chunk big 3", "tool_call read in_progress read big", "tool_call_update read completed", "agent_message_chunk big done",
		"user_message_chunk echo two", "tool_call switch_mode completed Switched load → twin: handed over 1 turn", "agent_message_chunk two",
	}
	ofConversation := func(e *editor) []string { // loadagent's leaks are announced as well
		return slices.DeleteFunc(e.transcript(first.id), func(line string) bool { return strings.HasPrefix(line, "tool_call other") })
	}
	e := w.serve().initialize(plain).load(first.id)
	equal(t, ofConversation(e), history)
	mentions(t, e.pickers(e.opened)["harness"], "twin of")
	equal(t, e.updated("session_info_update", "").Text("title"), "big 3")
	e.load(first.id).prompt("echo three")
	equal(t, ofConversation(e), slices.Concat(history, history, []string{"agent_message_chunk three"}))
	must(t, e.hangUp())

	e = w.serve().initialize(plain)
	e.id = first.id
	e.call("session/resume", `{$S,$D}`)
	e.prompt("echo four")
	equal(t, ofConversation(e), []string{"agent_message_chunk four"})
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	e.prompt("echo shared")
	original := e.id
	e.id = e.call("session/fork", `{$S,$D}`).Text("sessionId")
	equal(t, e.prompt("echo apart"), "apart")
	for id, want := range map[string]int{original: 2, e.id: 4} {
		messages, err := e.stored(id).Messages(t.Context())
		must(t, err)
		equal(t, len(messages), want)
	}
}

func TestListPagesThroughAFolder(t *testing.T) {
	w := newWorld(t)
	rt := w.runtime()
	create := func(dir string) *reins.Session {
		s, err := rt.NewSession(t.Context(), reins.SessionOptions{Dir: dir})
		must(t, err)
		return s
	}
	first, elsewhere := create(w.Dir), create(w.Mkdir("elsewhere"))
	for _, s := range []*reins.Session{first, elsewhere} {
		_, err := s.Do(t.Context(), reins.Prompt{Text: "echo hi"})
		must(t, err)
	}
	want := map[string]int{first.ID(): 1}
	for range pageSize + 1 {
		fork, err := first.Fork(t.Context(), reins.ForkOptions{})
		must(t, err)
		want[fork.ID()] = 1
		create(w.Dir)
	}

	e, got := w.serve().initialize(plain), map[string]int{}
	var sizes []int
	for params := `{$D}`; params != ""; {
		var page struct {
			Sessions   []struct{ SessionID, Title string }
			NextCursor string
		}
		must(t, e.call("session/list", "%s", params).Decode(&page))
		for _, s := range page.Sessions {
			got[s.SessionID]++
			equal(t, s.Title, "echo hi")
		}
		if sizes, params = append(sizes, len(page.Sessions)), ""; page.NextCursor != "" {
			params = `{$D,"cursor":` + quote(page.NextCursor) + `}`
		}
	}
	equal(t, got, want)
	equal(t, sizes, []int{pageSize, 2})
	equal(t, e.call("session/list", `{"cwd":"/no/such"}`).Text("sessions"), "[]")
}

func TestCloseCancelsAndReleases(t *testing.T) {
	w := newWorld(t)
	e := w.serve().initialize(plain).open()
	prompt := e.submit("permit edit")
	e.permission()
	e.refused(e.send("session/load", `{$S,$D}`), codeInvalidParams, "cancel it")
	e.call("session/close", `{$S}`)
	e.ends(prompt, stopCancelled)
	e.refused(e.submit("echo late"), codeNotFound)
	w.AwaitNoProcesses()

	e.load(e.id)
	for range 2 {
		e.call("session/delete", `{$S}`)
	}
	equal(t, len(w.sessions()), 0)
}

func TestASessionDeletedElsewhereSaysSo(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	e.prompt("echo hi")
	must(t, e.stored(e.id).Delete(t.Context()))
	e.refused(e.submit("echo again"), codeNotFound)
	e.call("session/close", `{$S}`)
}

func TestSessionsRunSideBySide(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	held, prompt := e.id, e.submit("permit edit")
	request := e.permission()
	e.open().cancel()
	equal(t, e.prompt("echo meanwhile"), "meanwhile")
	e.id = held
	e.press(request, "once")
	mentions(t, e.ends(prompt, stopEndTurn), "permission: allow")
}

func TestTheDraftsOfAKilledAgentAreSwept(t *testing.T) {
	w := newWorld(t)
	living := w.serve().initialize(plain).open()
	killed, process := w.start()
	named := killed.initialize(plain).open().id
	must(t, w.stored(named).Rename(t.Context(), "mine"))
	killed.open()
	must(t, process.Kill())
	if err := killed.hangUp(); err == nil {
		t.Fatal("it ended before it was killed")
	}
	files, err := filepath.Glob(filepath.Join(w.ReinsHome, "acp", "drafts", "*"))
	for _, file := range files {
		err = errors.Join(err, os.Chtimes(file, time.Time{}, time.Now().Add(-settling)))
	}
	must(t, err)

	// A child that it was forking holds its locks for a moment longer.
	testbed.Await(t, "a sweep", func() bool {
		must(t, w.serve().initialize(plain).hangUp())
		return len(w.sessions()) < 3
	})
	left := map[string]bool{}
	for _, info := range w.sessions() {
		left[info.ID] = true
	}
	equal(t, left, map[string]bool{living.id: true, named: true})
}

func TestTheEditorLendsItsSetup(t *testing.T) {
	w := newWorld(t)
	e, more := w.serve().initialize(plain), w.Mkdir("more")
	server := `{"name":"My server!","command":"true","args":[],"env":[]}`
	e.id = e.call("session/new",
		`{$D,"additionalDirectories":[%q],"mcpServers":[%s,%[2]s],"systemPrompt":{"mode":"append","content":[{"type":"text","text":"Be brief."}]}}`,
		more, server).Text("sessionId")
	s := w.stored(e.id)
	must(t, s.Rename(t.Context(), "kept"))
	describe := func() string {
		info, err := s.Info(t.Context())
		must(t, err)
		return fmt.Sprintln(info.MCP, info.Settings.AddDirs, info.Settings.Instructions)
	}
	equal(t, describe(), "[My-server My-server-2] ["+more+"] Be brief.\n")
	must(t, e.hangUp())
	equal(t, describe(), "[] ["+more+"] Be brief.\n")
}
