//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

// A server is a `reins serve` that has said that it is ready.
type server struct {
	*command
	rest.Ready
}

func (u *user) serve(args ...string) *server {
	u.t.Helper()
	s := &server{command: u.reins(append([]string{"serve", "--listen", "localhost:0"}, args...)...).start()}
	s.shows("\n")
	must(u.t, json.Unmarshal([]byte(s.stdout.String()), &s.Ready))
	return s
}

// fetch follows no redirect, and keeps no connection.
func fetch(t *testing.T, method, url, token, body string) (status int, text string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	must(t, err)
	defer resp.Body.Close()
	all, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(all)
}

func (s *server) call(line, body string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	status, text := fetch(s.t, method, s.URL+path, s.Token, body)
	if status >= http.StatusMultipleChoices {
		s.t.Fatalf("%s: got status %d: %s", line, status, text)
	}
	return text
}

// play submits a prompt to a new session, and waits for the text in its log.
func (s *server) play(session, prompt, text string) {
	s.t.Helper()
	s.call("POST /v1/sessions", fmt.Sprintf(`{"name":%q,"permission":"auto"}`, session))
	s.call("POST /v1/sessions/"+session+"/runs", fmt.Sprintf(`{"prompt":%q}`, prompt))
	testbed.Await(s.t, text, func() bool {
		return strings.Contains(s.call("GET /v1/sessions/"+session+"/events?follow=false", ""), text)
	})
}

func TestServeStopsCleanlyAtASignal(t *testing.T) {
	u := newUser(t)
	s := u.serve()
	equal(t, s.PID, s.Process.Pid)
	s.play("a", "pace 100000 10", "message.delta")
	must(t, s.Process.Signal(syscall.SIGTERM))
	s.exits(0, `"msg":"listening"`, `"path":"/v1/sessions/a/runs","status":202`, `"msg":"stopping"`)
	lacks(t, s.stderr.String(), s.Token)
	holds(t, u.do("events", "a"), "run.cancelled")
}

func TestServeHeedsASecondSignal(t *testing.T) {
	u := newUser(t)
	s := u.serve()
	s.play("a", "hang", "hanging")
	must(t, s.Process.Signal(os.Interrupt))
	testbed.Await(t, "the stop", func() bool { return strings.Contains(s.stderr.String(), "stopping") })
	must(t, s.Process.Signal(os.Interrupt))
	s.exits(exitCancelled)
	u.AwaitNoProcesses()
	holds(t, u.do("events", "a"), `"code":"interrupted"`)
}

func TestSafetyServeRefusesWhatWouldExposeIt(t *testing.T) {
	u := newUser(t)
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0", "host.test:0"} {
		u.reins("serve", "--listen", address).exits(exitUsage, "not on loopback", "ssh -L")
	}
	u.reins("web", "--listen", "8080").exits(exitUsage, "HOST:PORT")
	u.reins("serve", "--allow-origin", "*").exits(exitUsage, "not an origin")
	u.Setenv("REINS_TOKEN=two words")
	lacks(t, u.reins("serve").exits(exitUsage, "REINS_TOKEN").stderr.String(), "two words")
}

func TestSafetyNoAgentCanFindTheToken(t *testing.T) {
	const token = "a-token-of-the-users"
	u := newUser(t)
	u.Setenv("REINS_TOKEN=" + token)
	// The agent's parent is its guard, whose parent is the server.
	u.WriteFile("agent", "#!/bin/sh\n{ env; cat /proc/$PPID/environ; } >seen\nexec "+testbed.Loadagent(t)[0]+"\n")
	u.configure(`harness.spy = { driver = "acp", command = ["sh", "` + u.Path("agent") + `"] }`)
	s := u.serve()
	equal(t, s.Token, "")
	s.Token = token
	s.call("POST /v1/sessions", `{"name":"a","harness":"spy"}`)
	s.call("POST /v1/sessions/a/runs", `{"prompt":"echo hi"}`)
	u.awaitState("a", "idle")
	holds(t, u.ReadFile("seen"), "REINS_HOME")
	lacks(t, u.ReadFile("seen")+s.stdout.String()+s.stderr.String(), token)
	if runtime.GOOS == "linux" && os.Getuid() != 0 {
		if _, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", s.PID)); err == nil {
			t.Error("the user's processes can read the server's environment")
		}
	}
}

func TestServeKeepsTheScriptedHarnessesOwnSessionsAndProbesThem(t *testing.T) {
	u := withInstalls(t)
	// A probe is of the copy that the user would run, which here is the pinned one.
	u.Setenv("PATH=" + os.Getenv("PATH"))
	s := u.serve("--scripted")
	holds(t, s.call("GET /v1/server", ""), `"scripted":true`, `"harness":"claude"`)
	s.play("a", "say marmalade", "run.completed")

	var own rest.List[struct{ ID string }]
	must(t, json.Unmarshal([]byte(s.call("GET /v1/harnesses/claude/sessions", "")), &own))
	equal(t, len(own.Items), 1)
	holds(t, s.call("GET /v1/harnesses/claude/sessions/"+own.Items[0].ID, ""), `"role":"assistant","source":{"harness":"claude","model":"claude-`, `"},"text":"marmalade"`)
	holds(t, s.call("POST /v1/harnesses/claude/install", ""), `data: {"type":"done"}`)
	holds(t, s.call("POST /v1/harnesses/claude/probe?only=text_stream", ""), `"feature":"text_stream"`, `"stage":"executed"`, `data: {"type":"done"}`)
}

// TestTheWalkThrough runs its sh blocks. Each text block is the output of the one
// before it, where … stands for anything.
func TestTheWalkThrough(t *testing.T) {
	u := withInstalls(t)
	page, err := os.ReadFile("../../docs/api.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "## Walk-through")
	section, _, _ = strings.Cut(section, "\n## ")
	const mark = "-- step --\n"
	script, wants := "set -e\n", []string{}
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(section, -1) {
		if block[1] == "sh" {
			script, wants = script+"printf -- '"+mark+"'\n"+block[2], append(wants, "")
		} else {
			wants[len(wants)-1] = block[2]
		}
	}
	bin := u.Mkdir("bin")
	must(t, os.Symlink(testbed.Binary(t), filepath.Join(bin, "reins")))
	u.Setenv("PATH=" + bin + ":" + os.Getenv("PATH"))
	shell := &command{Cmd: u.Command("bash", "-c", script), t: t}
	shell.Stdout, shell.Stderr = &shell.stdout, &shell.stderr

	outputs := strings.Split(shell.exits(0).stdout.String(), mark)[1:]
	if len(outputs) != len(wants) || len(wants) < 5 {
		t.Fatalf("%d of %d steps ran", len(outputs), len(wants))
	}
	for i, want := range wants {
		got := strings.TrimSpace(strings.ReplaceAll(outputs[i], ": heartbeat\n\n", ""))
		if !regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*") + "$").MatchString(got) {
			t.Errorf("step %d printed:\n%s\nwant:\n%s", i+1, got, want)
		}
	}
}

func links(text string) []string {
	return regexp.MustCompile(`http://127.0.0.1:\d+/login\?code=\w{26}`).FindAllString(text, -1)
}

func TestWebOpensALinkAndPrintsOneAtEachEnter(t *testing.T) {
	u := newUser(t)
	browser := filepath.Join(u.Mkdir("bin"), "browser")
	must(t, os.WriteFile(browser, []byte("#!/bin/sh\necho \"$1 $REINS_TOKEN\" >opening; mv opening opened\n"), 0o755))
	u.Setenv("BROWSER="+browser, "REINS_TOKEN=private")
	tty := u.onTerminal("web", "--listen", "127.0.0.1:0")
	tty.shows("Enter prints a new link")
	tty.press("\n")
	testbed.Await(t, "three links", func() bool { return len(links(tty.stdout.String())) == 2 && u.Exists("opened") })
	for _, link := range links(tty.stdout.String() + u.ReadFile("opened")) {
		for _, want := range []int{http.StatusSeeOther, http.StatusUnauthorized} {
			status, _ := fetch(t, http.MethodGet, link, "", "")
			equal(t, status, want)
		}
	}
	tty.press(ctrlC)
	lacks(t, tty.ends(0)+u.ReadFile("opened"), "private")
}

func TestWebKeepsItsPortWhileItCan(t *testing.T) {
	u := newUser(t)
	testbed.Isolated(t)
	start := func() *command {
		c := u.reins("web", "--no-open").start()
		c.shows("\n")
		equal(t, links(c.stdout.String())[0]+"\n", c.stdout.String())
		return c
	}
	holds(t, start().stdout.String(), defaultAddress)
	second := start()
	lacks(t, second.stdout.String(), defaultAddress)
	_, port, _ := net.SplitHostPort(defaultAddress)
	must(t, second.Process.Signal(os.Interrupt))
	second.exits(0, "Port "+port+" is taken")
	u.reins("serve").exits(exitUsage, "--listen")
	u.reins("web", "--listen", defaultAddress).exits(exitUsage, "--listen")
}

func TestAKilledServerLeavesNothingOpen(t *testing.T) {
	u := newUser(t)
	s := u.serve()
	s.call("POST /v1/sessions", `{"name":"a"}`)
	submit := func(prompt string) string {
		return "/v1/sessions/a/runs/" + testbed.Message(s.call("POST /v1/sessions/a/runs", `{"prompt":"`+prompt+`"}`)).Text("id")
	}
	asking, queued := submit("permit execute"), submit("echo never")
	holds(t, s.call("GET /v1/sessions/a/requests?wait=120", ""), "approval")
	must(t, s.Process.Kill())
	_ = s.Wait() // it was killed
	u.AwaitNoProcesses()

	s = u.serve()
	holds(t, s.call("GET /v1/sessions", ""), `"state":"idle"`)
	holds(t, s.call("GET /v1/sessions/a/requests", ""), `"items":[]`)
	holds(t, s.call("GET "+asking, ""), `"code":"interrupted"`)
	holds(t, s.call("GET "+queued, ""), `"state":"cancelled"`)
	holds(t, s.call("GET "+submit("echo back")+"?wait=120", ""), `"text":"back"`)
}

func TestATreeHasItsSubagentsWhileItRunsAndAfter(t *testing.T) {
	s := newUser(t).serve()
	s.call("POST /v1/sessions", `{"name":"a","harness":"caller"}`)
	prompt := handTo("review", "caller", handTo("tests", "load", "echo inner words"))
	run := "GET /v1/sessions/a/runs/" + testbed.Message(s.call("POST /v1/sessions/a/runs", fmt.Sprintf(`{"prompt":%q}`, prompt))).Text("id")
	for range 2 {
		stream, ends := s.call(run+"/events?tree=true", ""), []string{}
		lacks(t, stream, "\nid: ")
		for line := range strings.Lines(stream) {
			if data, ok := strings.CutPrefix(line, "data: "); ok && testbed.Message(data).Text("type") == "run.completed" {
				ends = append(ends, testbed.Message(data).Text("path"))
			}
		}
		equal(t, fmt.Sprintf("%q", ends), `["review/tests" "review" ""]`)
	}
	lacks(t, s.call(run+"/events", ""), `"parent_run"`)
}
