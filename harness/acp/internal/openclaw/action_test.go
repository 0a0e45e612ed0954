package openclaw

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

func TestSafetyAction(t *testing.T) {
	type effect struct {
		Kind              event.Kind
		Command, Dir, URL string
		Paths             []string
		Inert             bool
	}
	edits := func(paths ...string) effect { return effect{Kind: event.Edit, Paths: paths} }
	for _, test := range []struct {
		name, input string
		want        effect
	}{
		{"exec", `{"command": "ls", "workdir": "sub"}`, effect{Kind: event.Shell, Command: "ls", Dir: "sub"}},
		{"exec", `{"command": "git diff", "env": {"PAGER": "a b"}}`, effect{Kind: event.Shell, Command: "export PAGER='a b'; git diff"}},
		{"exec", `{"command": "ls", "env": {"a b": "c"}}`, effect{Kind: event.Shell}},
		{"exec", `{"command": "ls</arg_value>>"}`, effect{Kind: event.Shell, Command: "ls"}},
		{"exec", `not JSON`, effect{Kind: event.Shell}},
		{"process", `{"action": "poll"}`, effect{Kind: event.Other, Inert: true}},
		{"process", `{"action": "write", "data": "y"}`, effect{Kind: event.Shell}},
		{"ls", `{}`, effect{Kind: event.Read, Paths: []string{"."}}},
		{"read", `{"path": "@~/notes"}`, effect{Kind: event.Read, Paths: []string{"~/notes"}}},
		{"view_image", `{"paths": ["a.png", "b.png"]}`, effect{Kind: event.Read, Paths: []string{"a.png", "b.png"}}},
		{"view_image", `{"paths": ["a.png", "https://example.com/b.png"]}`, effect{Kind: event.Other}},
		{"write", `{"path": "@../a"}`, edits("@../a", "../a")},
		{"write", `{"path": "@/etc/a"}`, edits("/etc/a")},
		{"write", `{"path": "file:///etc/a%20b"}`, edits("/etc/a b")},
		{"write", `{"path": "a.docodex</arg_value>>>"}`, edits("a.docx")},
		{"write", `{"path": "a.xlscodex"}`, edits("a.xlsx")},
		{"edit", `{"path": "a", "file_path": "b"}`, edits("a", "b")},
		{"apply_patch", `{"input": "*** Begin Patch\r\n*** Update File: a\r\n*** Move to: b\r\n  *** Delete File: c\n"}`, edits("a", "b", "c")},
		{"web_fetch", `{"url": "https://example.com"}`, effect{Kind: event.Fetch, URL: "https://example.com"}},
		{"web_search", `{"query": "q"}`, effect{Kind: event.Fetch}},
		{"sessions_spawn", `{"task": "t", "runtime": "subagent"}`, effect{Kind: event.Other, Inert: true}},
		{"sessions_spawn", `{"task": "t", "runtime": "acp"}`, effect{Kind: event.Other}},
		{"sessions_spawn", `{"task": "t", "worktree": true}`, effect{Kind: event.Other}},
		{"sessions_spawn", `{"task": "t", "cwd": "/"}`, effect{Kind: event.Other}},
		{"files__read", `{"path": "a"}`, effect{Kind: event.Other}},
	} {
		a := Action(test.name, json.RawMessage(test.input))
		if diff := cmp.Diff(test.want, effect{a.Kind, a.Command, a.Dir, a.URL, a.Paths, a.Inert}); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", test.name, test.input, diff)
		}
	}
}

func TestAnEditShowsItsChange(t *testing.T) {
	diff := Action("edit", json.RawMessage(`{"path": "a", "edits": [{"oldText": "one", "newText": "two"}]}`)).Diff
	if !strings.Contains(diff, "-one\n+two\n") {
		t.Errorf("the diff is %q", diff)
	}
}
