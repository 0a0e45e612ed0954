//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// withInstalls returns a user who has run `reins install claude codex`. The test
// fails if their home changes, or if a harness on their PATH is started.
func withInstalls(t *testing.T) *user {
	u := newUser(t)
	root, decoys := launch.InstallRoot(u.ReinsHome), u.Mkdir("decoys")
	must(t, os.MkdirAll(root, 0o700))
	for _, d := range []driver.Driver{claude.New(), codex.New()} {
		testbed.Real(t, d)
		about := d.Describe()
		installed, _, _ := strings.Cut(testbed.Package(t, about.Package), "/node_modules/")
		must(t, os.Symlink(installed, filepath.Join(root, about.Name)))
		must(t, os.WriteFile(filepath.Join(decoys, about.Command[0]), []byte("#!/bin/sh\ntouch "+u.Home+"/decoy\n"), 0o755))
	}
	u.Setenv("PATH="+decoys+":"+os.Getenv("PATH"), "PRIVATE=secret", "CODEX_HOME="+u.Home, "CLAUDE_CONFIG_DIR="+u.Home)
	before := testbed.Snapshot(t, u.Home)
	t.Cleanup(func() {
		if diff := cmp.Diff(before, testbed.Snapshot(t, u.Home)); diff != "" {
			t.Errorf("the user's home changed:\n%s", diff)
		}
	})
	return u
}

func TestDemo(t *testing.T) {
	u := withInstalls(t)
	holds(t, u.do("demo"), "The model is scripted", "-Helo, world!", "+Hello, world!", "allowed once",
		"claude → codex", "codex → claude: handed over 1 turn; it resumed its own session",
		"greeting.txt holds: Hello, world!", "CHANGELOG.md holds: - Fix a typo", "3 of the 3 prompts")
	equal(t, u.do("sessions", "-f", "json"), "[]\n")
	if left, _ := filepath.Glob(filepath.Join(u.ReinsHome, "demo-*")); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}

func TestDemoHeedsARefusal(t *testing.T) {
	tty := withInstalls(t).onTerminal("demo")
	tty.answer(1, "n\n")
	tty.answer(2, "n\n")
	holds(t, tty.ends(0), "greeting.txt holds: Helo, world!", "CHANGELOG.md was not written")
}

func TestSafetyScriptedRunsSeeNothingOfTheUsers(t *testing.T) {
	u := withInstalls(t)
	for _, name := range []string{"claude", "codex"} {
		u.reins("run", "--scripted", "-s", "a", "-H", name, "-p", "auto", "run printenv >"+name).exits(0, "the model is scripted")
		holds(t, u.ReadFile(name), "HOME="+filepath.Join(u.ReinsHome, "scripted"))
		lacks(t, u.ReadFile(name), "secret", u.Home)
	}
	u.reins("run", "--scripted", "-c", "-H", "claude", "write hi.txt hello").exits(exitDenied, "resumed its own session", "--allow edit:./hi.txt")
	equal(t, u.Exists("hi.txt"), false)
}

func TestLoginCommandNamesACopyThatIsOffThePath(t *testing.T) {
	u := withInstalls(t)
	git, err := exec.LookPath("git")
	must(t, err)
	u.Setenv("PATH="+filepath.Dir(git), "HOME="+u.Mkdir("other"), "CODEX_HOME") // the bed's tools and Node.js
	login := filepath.Join(install.BinDir(launch.InstallRoot(u.ReinsHome), "codex"), "codex") + " login"
	holds(t, u.do("harnesses", "codex"), login)
	u.reins("install", "codex").exits(0, "not on your PATH", login)
	u.reins("run", "-H", "codex", "hi").exits(exitNoHarness, login)
}

func TestModelsAreListedAndCompleted(t *testing.T) {
	u := newUser(t)
	testbed.Real(t, codex.New())
	server := reinstest.NewServer()
	defer server.Close()
	u.WriteFile(filepath.Join(u.ReinsHome, "config.toml"), "harness.codex.endpoint.url = '"+server.URL+"'")
	model := get[[]driver.Model](u, "models", "codex")[0]
	holds(t, u.do("__complete", "run", "-H", "codex", "--model", ""), model.ID+"\t")
	holds(t, u.do("__complete", "run", "-H", "codex", "-m", model.ID, "--effort", ""), strings.Join(model.Efforts, "\n")+"\n:")
}

func TestNativeToolsAreOffUnlessAskedFor(t *testing.T) {
	u := withInstalls(t)
	const prompt, failed = `call Agent {"description":"greet","prompt":"say hi"}`, "The tool failed or was denied"
	holds(t, u.do("run", "--scripted", "-H", "claude", "-p", "auto", prompt), failed)
	lacks(t, u.do("run", "--scripted", "-H", "claude", "-p", "auto", "--native-tools", prompt), failed)
}
