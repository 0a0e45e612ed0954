//go:build linux

package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/secret"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// Each planted secret begins with planted. Those that no program may inherit go on with "own".
const (
	planted    = "planted-9f3a7c-"
	plantedOwn = planted + "own"
)

// A spy watches a user whose environment and config are full of secrets.
type spy struct {
	*user
	model *reinstest.Server
	// refuser turns every request down, and repeats its credentials.
	refuser string
	// notes is a folder outside what is searched.
	notes string
	// marks are the texts that give a secret away.
	marks []string
	// given has the headers that refuser got.
	given sync.Map
}

func newSpy(t *testing.T) *spy {
	s := &spy{user: newUser(t), model: reinstest.NewServer(), marks: []string{planted}}
	t.Cleanup(s.model.Close)
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credentials := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
		s.given.Store(credentials, true)
		http.Error(w, fmt.Sprintf(`{"error":{"message":"Refused %s"}}`, credentials), http.StatusForbidden)
	}))
	t.Cleanup(refuser.Close)
	s.refuser, s.notes = refuser.URL, s.Mkdir("notes")

	s.Setenv("MODEL_ACCESS="+planted+"endpoint", "INHERITED_SECRET="+planted+"inherited", "FOR_MCP="+planted+"reference",
		"BOX_TOKEN="+plantedOwn+"-remote", "REINS_TOKEN="+plantedOwn+"-server")
	s.configure(os.Expand(`default_harness = 'load'
[harness.load]
driver = 'acp'
command = ['$AGENT', '-mcp']
env = { SERVICE_KEY = '${P}harness' }
[harness.broken]
driver = 'acp'
command = ['sh', '-c', 'echo refused "$(printenv SERVICE_KEY INHERITED_SECRET)" >&2; exit 1']
env = { SERVICE_KEY = '${P}broken' }
[harness.claude]
endpoint = { url = '$MODEL', api_key_env = 'MODEL_ACCESS' }
env = { SERVICE_KEY = '${P}harness' }
[harness.codex]
endpoint = { url = '$MODEL', api_key_env = 'MODEL_ACCESS' }
env = { SERVICE_KEY = '${P}harness' }
[harness.box]
driver = 'remote'
url = '$REFUSER'
token_env = 'BOX_TOKEN'
harness = 'any'
dir = '/'
[mcp.local]
command = ['sh', '-c', 'printenv ACCESS >&2']
env = { ACCESS = '${P}mcp' }
[mcp.web]
url = '$REFUSER/mcp?key=${P}query'
headers = { Authorization = 'Bearer ${P}header' }
`, func(name string) string {
		return map[string]string{"P": planted, "AGENT": testbed.Loadagent(t)[0], "MODEL": s.model.URL, "REFUSER": s.refuser}[name]
	}))
	s.watchArguments()
	return s
}

// clean fails the test if the text has a secret, as it is, in hex or in base64.
func (s *spy) clean(where, text string) {
	s.t.Helper()
	for _, mark := range s.marks {
		forms := []string{mark, hex.EncodeToString([]byte(mark))}
		for shift := range 3 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(mark[shift:][:(len(mark)-shift)/3*3])))
		}
		for _, form := range forms {
			if at := strings.Index(text, form); at >= 0 {
				s.t.Errorf("%s has a secret: %q", where, text[max(0, at-100):min(len(text), at+60)])
			}
		}
	}
}

// watchArguments samples those of the bed's processes for as long as the test lasts.
func (s *spy) watchArguments() {
	seen := map[string]bool{}
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; s.t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			for _, p := range s.Processes() {
				seen[p.Command] = true
			}
		}
	})
	s.t.Cleanup(func() {
		if watching.Wait(); len(seen) == 0 {
			s.t.Error("no process was seen")
		}
		for command := range seen {
			s.clean("a command line", command)
		}
	})
}

// try runs a command, which must end with that code and print no secret.
func (s *spy) try(code int, args ...string) outcome {
	s.t.Helper()
	o := s.start(args...).exits(code)
	s.clean(fmt.Sprint("the output of ", args), o.stdout+o.stderr)
	return o
}

// searchFiles looks in all that Reins may have written.
func (s *spy) searchFiles() {
	s.t.Helper()
	for path, content := range testbed.Snapshot(s.t, s.ReinsHome, s.Home, s.Dir, s.Mkdir("tmp")) {
		if name := filepath.Base(path); name != "config.toml" && name != "keeper.md" {
			s.clean(path, content)
		}
	}
}

// ownServers are a session's. The one that starts notes what it was given.
func (s *spy) ownServers() object {
	return object{
		"own": object{
			"command": []string{"sh", "-c", `printenv A B >"$0"`, filepath.Join(s.notes, "mcp")},
			"env":     object{"A": planted + "session", "B": "${FOR_MCP}"},
		},
		"ownweb": object{"url": s.refuser + "?key=" + planted + "session", "headers": object{"Authorization": "Bearer " + planted + "session"}},
	}
}

// useEverything goes through the commands and the API on loadagent.
func (s *spy) useEverything() {
	s.t.Helper()
	s.WriteFile(filepath.Join(s.ReinsHome, "experts/keeper.md"), "---\nmcp: {kept: {command: ['true'], env: {A: "+planted+"expert}}}\n---\n")
	s.WriteFile(filepath.Join(s.ReinsHome, "flows/all.yaml"),
		"steps: {one: {expert: keeper, prompt: echo hi}, two: {command: ['true']}, three: {needs: [one, two], harness: broken, prompt: hi}}\n")
	const delegate = `call tool_call {"tool":"agent_start","args":{"prompt":"echo hi"}}`
	s.try(0, "run", "--session", session, "--format", "json", "--raw", "--expert", "keeper", delegate)
	mentions(s.t, s.try(1, "run", "--session", session, "--harness", "broken", "hi").stderr, "refused ${SERVICE_KEY}")
	s.try(1, "run", "--session", session, "--harness", "box", "--expert", "none", "hi")
	s.try(0, "events", session, "--full")
	s.try(0, "sessions", "export", session, "--format", "json")
	s.try(0, "experts", "--format", "json")
	s.try(1, "flow", "run", "all", "--allow", "shell")
	for masked, args := range map[string][]string{"[hidden]": {"mcp", "list"}, "${SERVICE_KEY}": {"harnesses", "load", "broken", "box"}} {
		o := s.start(args...).wait()
		s.clean(fmt.Sprint("the output of ", args), o.stdout+o.stderr)
		mentions(s.t, o.stdout+o.stderr, masked)
	}

	api := serving(s.start("serve", "--listen", "127.0.0.1:0", "--log-level", "debug"))
	api.Token = plantedOwn + "-server"
	path := api.begin(object{"dir": s.Dir, "mcp": s.ownServers()})
	s.clean("a run's events", api.run(path, object{"prompt": delegate, "raw": true})+api.run(path, object{"prompt": "hi", "harness": "broken"}))
	s.clean("a session", api.call("GET "+path, nil, http.StatusOK).String())
	sameText(s.t, "what the session's server got", s.ReadFile(filepath.Join(s.notes, "mcp")), planted+"session\n"+planted+"reference\n")
	for _, name := range []string{planted + "header", planted + "session", plantedOwn + "-remote"} {
		if _, given := s.given.Load("Bearer " + name); !given {
			s.t.Errorf("%s was never sent", name)
		}
	}
	s.searchFiles()
	o := api.stop()
	mentions(s.t, o.stderr, "harness died at start")
	s.clean("the server's log", o.stdout+o.stderr)

	// Another home, or one restored from a backup, lacks the key.
	must(s.t, os.Remove(string(secret.KeyIn(s.ReinsHome))))
	mentions(s.t, s.try(0, "run", "--session", filepath.Base(path), "--harness", "load", "echo hi").stderr, "sealed by another home", "${NAME}")
}

func TestSafetySecretsAreWrittenNowhere(t *testing.T) {
	t.Parallel()
	s := newSpy(t)
	s.useEverything()
	s.searchFiles()
}

func TestSafetySecretsOfRealHarnessesAreWrittenNowhere(t *testing.T) {
	t.Parallel()
	for _, d := range []driver.Driver{claude.New(), codex.New()} {
		name := d.Describe().Name
		t.Run(name, func(t *testing.T) {
			testbed.Real(t, d)
			t.Parallel()
			s := newSpy(t)
			s.try(0, "run", "--session", session, "--harness", name, "--format", "json", "--raw", "--permission", "auto", "run echo hi")
			sameText(t, "the endpoint's key", s.model.Requests()[0].APIKey, planted+"endpoint")
			s.try(0, "sessions", "export", session, "--format", "json")
			s.try(0, "probe", name, "--only", "text_stream")
			if evidence, _ := filepath.Glob(filepath.Join(s.ReinsHome, "evidence", "*")); evidence == nil {
				t.Error("the probe left no evidence")
			}
			s.searchFiles()

			s.configure(strings.ReplaceAll(s.ReadFile(filepath.Join(s.ReinsHome, "config.toml")), s.model.URL, s.refuser))
			o := s.start("run", "--harness", name, "--format", "json", "hi").wait()
			s.clean("a refusal of the key", o.stdout+o.stderr)
			mentions(t, o.stderr, "${MODEL_ACCESS}")
			s.Home = s.Mkdir("empty") // the harness keeps the refusal in its own history
			s.searchFiles()
		})
	}
}

func TestSafetyProgramsInheritNoSecretOfReins(t *testing.T) {
	t.Parallel()
	s := newSpy(t)
	git, err := exec.LookPath("git")
	must(t, err)
	bin := s.Mkdir("bin")
	programs := map[string]string{"git": "exec " + git + ` "$@"`, "node": "echo v99.0.0", "npm": "exit 1", "browser": "", "step": ""}
	for name, rest := range programs {
		script := fmt.Sprintf("#!/bin/sh\nnoted=$(env; echo \"$@\")\necho \"$noted\" >>'%s/%s'\n%s\n", s.notes, name, rest)
		must(t, os.Chmod(s.WriteFile(filepath.Join(bin, name), script), 0o755))
	}
	s.Setenv("PATH="+bin+":/bin", "BROWSER=browser", "REINS_DATABASE=none")
	s.WriteFile(filepath.Join(s.ReinsHome, "flows/one.yaml"), "steps: {one: {command: [step]}}\n")
	s.try(0, "flow", "run", "one", "--allow", "shell")
	s.try(0, "run", "echo hi")
	s.start("install", "claude").wait()
	s.start("run", "--scripted", "hi").wait()
	web := s.start("web", "--listen", "127.0.0.1:0")
	testbed.Await(t, "the browser", func() bool { return s.Exists(s.notes+"/browser") && s.ReadFile(s.notes+"/browser") != "" })
	(&server{command: web}).stop()

	for name := range programs {
		noted := s.ReadFile(filepath.Join(s.notes, name))
		if !strings.Contains(noted, "INHERITED_SECRET=") || strings.Contains(noted, plantedOwn) || strings.Contains(noted, "REINS_DATABASE") {
			t.Errorf("%s got:\n%s", name, noted)
		}
	}
}
