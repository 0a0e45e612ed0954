//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/textfile"
	"github.com/reins/reins/internal/wire"
)

// What is over a limit here is endless, or far larger than the command may hold.
// So the command can end only by refusing it early.
const (
	tightCap = 256 << 20
	// roomyCap is for the longest line and the largest body.
	roomyCap = 768 << 20
)

// capped starts a command that dies if it takes more memory than that.
func (u *user) capped(bytes int, stdin io.Reader, args ...string) *command {
	u.t.Helper()
	// Threads have stacks, and their number follows that of the cores.
	script := fmt.Sprintf(`ulimit -d %d && GOMAXPROCS=2 exec "$@"`, bytes>>10)
	c := u.launch(u.Command("sh", append([]string{"-c", script, "sh", testbed.Binary(u.t)}, args...)...), stdin)
	u.t.Cleanup(func() {
		if state := c.ProcessState; state != nil {
			u.t.Logf("%.40q: %v of CPU, %d MiB at most", args[:min(len(args), 4)], state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss>>10)
		}
	})
	return c
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

// boundless has the ways to put a file at a path that cannot be read whole.
var boundless = map[string]func(u *user, path string){
	"device": func(u *user, path string) { must(u.t, os.Symlink("/dev/zero", path)) },
	"sparse": func(u *user, path string) { must(u.t, os.Truncate(u.WriteFile(path, ""), 64<<30)) },
	"FIFO": func(u *user, path string) {
		must(u.t, syscall.Mkfifo(path, 0o600))
		pipe, err := os.OpenFile(path, os.O_RDWR, 0) // which waits for no reader
		must(u.t, err)
		go func() { _, _ = io.Copy(pipe, endless{}) }() // until it is closed
		u.t.Cleanup(func() { _ = pipe.Close() })
	},
}

func TestLimitOfALine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const agent = "[harness.%s]\ndriver = 'acp'\ncommand = ['sh', '-c', '%s']\n"
	u.configure(fmt.Sprintf(agent+agent, "endless", "exec cat /dev/zero",
		"longest", fmt.Sprintf("head -c %d /dev/zero; echo; exec %s", wire.MaxLine, testbed.Loadagent(t)[0])))
	u.capped(roomyCap, nil, "run", "--format", "json", "--harness", "endless", "hi").exits(1).failedWith(event.CodeTooLarge, "128 MiB")
	sameText(t, "the answer", u.capped(roomyCap, nil, "run", "--format", "quiet", "--harness", "longest", "echo hi").exits(0).stdout, "hi\n")

	s := serving(u.capped(roomyCap, nil, "serve", "--listen", "127.0.0.1:0"))
	mentions(t, s.run(s.begin(object{"dir": u.Dir, "harness": "endless"}), object{"prompt": "hi"}), `"too_large"`, "128 MiB")
	s.stop()
}

func longestPrompt() string {
	const end = "\necho whole"
	return strings.Repeat("x", reins.MaxPromptBytes-len(end)) + end
}

func TestLimitOfAPrompt(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	run := func(stdin io.Reader) *command { return u.capped(tightCap, stdin, "run", "--format", "quiet", "-") }
	mentions(t, run(endless{}).exits(2).stderr, "8 MiB")
	mentions(t, run(strings.NewReader(longestPrompt()+"!")).exits(2).stderr, "8 MiB")
	zero, err := os.Open("/dev/zero")
	must(t, err)
	defer zero.Close()
	mentions(t, run(zero).exits(2).stderr, "not text")
	sameText(t, "the answer", run(strings.NewReader(longestPrompt())).exits(0).stdout, "whole\n")
}

func TestLimitOfAttachments(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	run := func(paths ...string) *command {
		args := []string{"run", "--format", "json", "echo hi"}
		for _, path := range paths {
			args = append(args, "--attach", path)
		}
		return u.capped(tightCap, nil, args...)
	}
	for name, plant := range boundless {
		plant(u, u.Path(name))
		mentions(t, run(slices.Repeat([]string{name}, reins.MaxAttachments)...).exits(2).stderr, name, "20 MiB")
	}
	must(t, os.Truncate(u.WriteFile("largest", ""), reins.MaxAttachmentBytes))
	mentions(t, run(slices.Repeat([]string{"largest"}, 1000)...).exits(2).stderr, "1000 attachments", "limit of 20")

	most := append(slices.Repeat([]string{u.WriteFile("small", "text")}, reins.MaxAttachments-1), "largest")
	if got := only[event.MessageUser](run(most...).exits(0)).Attachments; len(got) != len(most) || got[len(got)-1].Size != reins.MaxAttachmentBytes {
		t.Errorf("got the attachments %+v", got)
	}
}

// flood sends a body that has no end, and returns the answer. Go's client would
// report the broken pipe instead.
func (s *server) flood(route string) string {
	s.t.Helper()
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
	must(s.t, err)
	defer conn.Close()
	go func() {
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nTransfer-Encoding: chunked\r\n\r\n", route, s.Token)
		_, _ = io.Copy(conn, io.MultiReader(strings.NewReader("7fffffffff\r\n"+`{"prompt":"`), endless{})) // until it is closed
	}()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(s.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // what came is judged
	return response.Status + " " + string(text)
}

func TestLimitsOverHTTP(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	s := serving(u.capped(roomyCap, nil, "serve", "--listen", "127.0.0.1:0"))
	session := s.begin(object{"dir": u.Dir})
	mentions(t, s.flood("POST /v1/sessions"), "413", "1 MiB")
	mentions(t, s.flood("POST "+session+"/runs"), "413", "64 MiB")

	file := func(size int) []object { return []object{{"name": "f", "data": make([]byte, size)}} }
	for want, run := range map[string]object{
		"8 MiB":       {"prompt": longestPrompt() + "!"},
		"20 MiB":      {"prompt": "hi", "attachments": file(reins.MaxAttachmentBytes + 1)},
		"limit of 20": {"prompt": "hi", "attachments": slices.Repeat(file(1), reins.MaxAttachments+1)},
	} {
		mentions(t, s.call("POST "+session+"/runs", asJSON(run), http.StatusRequestEntityTooLarge).String(), want)
	}
	most := append(slices.Repeat(file(1), reins.MaxAttachments-1), file(reins.MaxAttachmentBytes)...)
	mentions(t, s.run(session, object{"prompt": longestPrompt(), "attachments": most}), "run.completed", `"text":"whole"`)
	s.stop()
}

func TestLimitOfFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, text string
		args       []string
		// route tells of the file too.
		route string
	}{
		{"config.toml", "", []string{"sessions"}, ""},
		{"skills/marked/SKILL.md", "---\nname: marked\ndescription: A skill.\n---\n", []string{"skills", "check"}, "/v1/skills"},
		{"experts/marked.md", "---\ndescription: An expert.\n---\n", []string{"experts", "check"}, "/v1/experts"},
		{"flows/marked.yaml", "steps: {one: {command: ['true']}}\n", []string{"flow", "check", "marked"}, "/v1/flows"},
	} {
		t.Run(c.args[0], func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			path := u.WriteFile(filepath.Join(u.ReinsHome, c.path), c.text+strings.Repeat("#", textfile.MaxSize-len(c.text)))
			u.capped(tightCap, nil, c.args...).exits(0)
			for name, plant := range boundless {
				must(t, os.Remove(path))
				plant(u, path)
				said := []string{u.capped(tightCap, nil, c.args...).exits(2).String()}
				if c.route != "" {
					s := serving(u.capped(tightCap, nil, "serve", "--listen", "127.0.0.1:0"))
					said = append(said, s.call("GET "+c.route+"?dir="+u.Dir, nil, http.StatusOK).String())
					s.stop()
				}
				for _, text := range said {
					if !strings.Contains(text, filepath.Base(path)) || !strings.Contains(text, "1 MiB") && (name == "sparse" || !strings.Contains(text, "regular")) {
						t.Errorf("%s is not refused by name:\n%s", name, text)
					}
				}
			}
		})
	}
}

func TestLimitsOfSubagents(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.configure(fmt.Sprintf("default_harness = 'load'\n[harness.load]\ndriver = 'acp'\ncommand = [%q, '-mcp']\n", testbed.Loadagent(t)[0]))
	start := func(prompt string, background bool) string {
		args, _ := json.Marshal(object{"tool": "agent_start", "args": object{"prompt": prompt, "background": background}}) // it cannot fail
		return " tool_call " + string(args)
	}
	nested := func(depth int) string {
		prompt := "echo bottom"
		for range depth {
			prompt = "call" + start(prompt, false)
		}
		return prompt
	}
	run := func(prompt string) *command { return u.capped(tightCap, nil, "run", "--format", "json", prompt) }
	mentions(t, run(nested(3)).exits(0).stdout, `"path":"agent/agent/agent","data":{"text":"bottom"}`)
	mentions(t, run(nested(8)).exits(1).stderr, "at most 3 deep", "subagents.depth")

	crowd := "calls 1000000" + start("pace 100000 1000", true)
	o := run(crowd).exits(1)
	mentions(t, o.stderr, "at most 8 subagents", "subagents.at_once")
	if started := strings.Count(o.stdout, `"agent.started"`); started != 8 {
		t.Errorf("%d subagents started, want 8", started)
	}

	s := serving(u.capped(tightCap, nil, "serve", "--listen", "127.0.0.1:0"))
	mentions(t, s.run(s.begin(object{"dir": u.Dir}), object{"prompt": nested(4)}), "at most 3 deep")
	mentions(t, s.run(s.begin(object{"dir": u.Dir}), object{"prompt": crowd}), "at most 8 subagents")
	s.stop()
}
