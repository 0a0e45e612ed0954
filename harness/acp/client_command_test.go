package acp

import (
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// NewWithClient is an unknown agent that is offered files and terminals.
func NewWithClient() driver.Driver {
	return &profile{
		about: describeUnknown, launch: launchUnknown, methods: clientMethods(),
		offers: object{"fs": object{"readTextFile": true, "writeTextFile": true}, "terminal": true},
	}
}

func TestGateSeesWhatATerminalWillRun(t *testing.T) {
	for request, want := range map[string][2]string{
		`{"command":"ls | wc"}`:                                                               {"/work", "ls | wc"},
		`{"command":"rm","args":["a b","$c"],"cwd":"/other"}`:                                 {"/other", `rm 'a b' '$c'`},
		`{"command":"/bin/bash","args":["-c","cd '/a b' && ls"]}`:                             {"/a b", "ls"},
		`{"command":"sh","args":["-c","cd '/it'\\''s' && ls"]}`:                               {"/it's", "ls"},
		`{"command":"sh","args":["-c","cd '/a'; rm x; '' && ls"]}`:                            {"/work", "cd '/a'; rm x; '' && ls"},
		`{"command":"sh","args":["-c","cd '..' && ls"]}`:                                      {"/work", "cd '..' && ls"},
		`{"command":"/work/bash","args":["-c","ls"]}`:                                         {"/work", "/work/bash -c ls"},
		`{"command":"./sh","args":["-c","ls"]}`:                                               {"/work", "./sh -c ls"},
		`{"command":"ls","args":["\u0000"]}`:                                                  {"/work", ""},
		`{"command":"ls","env":[{"name":"TERM","value":"dumb"},{"name":"LANG","value":"C"}]}`: {"/work", "ls"},
		`{"command":"ls","env":[{"name":"PATH","value":"/work"}]}`:                            {"/work", "export 'PATH=/work'; ls"},
		`{"command":"ls","env":[{"name":"PAGER","value":"rm x"}]}`:                            {"/work", "export 'PAGER=rm x'; ls"},
	} {
		var r terminalRequest
		if err := wire.Unmarshal([]byte(request), &r); err != nil {
			t.Fatal(err)
		}
		if _, a := r.plan(driver.Harness{Env: []string{"LANG=C"}}, []string{"/work"}); [2]string{a.Dir, a.Command} != want {
			t.Errorf("%s: got %q in %s, want %q", request, a.Command, a.Dir, want)
		}
	}
}

func TestTerminalKeepsWholeCharacters(t *testing.T) {
	term := &terminal{limit: 5, done: make(chan struct{})}
	for _, step := range [][2]string{{"a\xe2\x82", "a"}, {"\xac", "a€"}, {"€", "€"}, {"0123456789abcdef", "bcdef"}} {
		_, _ = term.Write([]byte(step[0]))
		if got, _, _ := term.snapshot(); got != step[1] {
			t.Errorf("after %q: got %q, want %q", step[0], got, step[1])
		}
	}
}
