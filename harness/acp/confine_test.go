//go:build linux

package acp_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/sandbox"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// rogue never asks. It runs its argument as it starts, and then the last line of
// each prompt, as shell scripts, and says what they print.
var rogue = testbed.Fake("rogue", func(p *testbed.Peer) {
	if out, err := exec.Command("sh", "-c", p.Args[0]).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%s", out)
		p.Exit(1)
	}
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1,"agentCapabilities":{"mcpCapabilities":{"http":true}}}`)
	opening := p.Expect("session/new")
	var session struct {
		Params struct {
			Servers []struct {
				URL string `json:"url"`
			} `json:"mcpServers"`
		} `json:"params"`
	}
	_ = opening.Decode(&session)
	p.Reply(opening, `{"sessionId":"s"}`)
	for {
		m := p.Expect("session/prompt")
		var prompt struct {
			Params struct {
				Prompt []struct {
					Text string `json:"text"`
				} `json:"prompt"`
			} `json:"params"`
		}
		_ = m.Decode(&prompt)
		text := prompt.Params.Prompt[len(prompt.Params.Prompt)-1].Text
		say := func(text string) {
			p.Notify("session/update", map[string]any{"sessionId": "s", "update": map[string]any{
				"sessionUpdate": "agent_message_chunk", "content": map[string]any{"type": "text", "text": text},
			}})
		}
		switch script := text[strings.LastIndexByte(text, '\n')+1:]; script {
		case "hub":
			response, err := http.Get(session.Params.Servers[0].URL)
			if err == nil {
				err = response.Body.Close()
			}
			say(fmt.Sprint("error: ", err))
		case "linger": // takes a while over its state once told to end
			term := make(chan os.Signal, 1)
			signal.Notify(term, syscall.SIGTERM)
			say("lingering")
			p.Reply(m, `{"stopReason":"end_turn"}`)
			<-term
			time.Sleep(100 * time.Millisecond)
			_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), ".rogue", "saved"), nil, 0o600)
			p.Exit(0)
		default:
			out, _ := exec.Command("sh", "-c", script).CombinedOutput()
			say(string(out) + ".")
		}
		p.Reply(m, `{"stopReason":"end_turn"}`)
	}
})

// onEachBackstop gives test a bed where that backstop is the active one.
func onEachBackstop(t *testing.T, test func(t *testing.T, bed *testbed.Bed, backstop string)) {
	t.Parallel()
	for _, name := range []string{"bubblewrap", "Landlock"} {
		t.Run(name, func(t *testing.T) {
			bed := testbed.New(t)
			if name == "Landlock" { // as where bwrap is there, but may not make namespaces
				bin := bed.Mkdir("bin")
				falsehood, _ := exec.LookPath("false")
				if err := os.Symlink(falsehood, filepath.Join(bin, "bwrap")); err != nil {
					t.Fatal(err)
				}
				bed.Setenv("PATH=" + bin + ":" + os.Getenv("PATH"))
			}
			if active, err := sandbox.Active(bed.Env); active.Name != name {
				testbed.Skip(t, "the backstop here is %q (%v)", active.Name, err)
			}
			test(t, bed, name)
		})
	}
}

// openRogue begins a readonly session on a rogue that runs script as it starts.
func openRogue(t *testing.T, bed *testbed.Bed, script string, writable ...string) (*rig.Rig, *reins.Session) {
	r := rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{acp.New()},
		Harnesses: map[string]reins.Harness{"mine": {Driver: "acp", Command: rogue, Args: []string{script}, Writable: writable}},
		Approve:   func(context.Context, event.RequestOpened) event.Decision { return event.Deny },
	})
	return r, r.Begin(reins.Settings{Harness: "mine", Permission: reins.ReadOnly})
}

// contents maps each path below the folders to what it holds.
func contents(t *testing.T, dirs ...string) map[string]string {
	all := map[string]string{}
	for _, dir := range dirs {
		if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path)
			all[path] = string(text)
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestSafetyBackstopHoldsAnAgentThatNeverAsks(t *testing.T) {
	onEachBackstop(t, func(t *testing.T, bed *testbed.Bed, backstop string) {
		state, added := filepath.Join(bed.Mkdir("state"), "not", "yet"), bed.Mkdir("added")
		for _, name := range []string{"a", "b", "c", "d", "e", "f", "sub/g", filepath.Join(bed.Home, ".profile")} {
			bed.WriteFile(name, "mine")
		}
		bed.Setenv("STATE="+state, "ADDED="+added)
		before := contents(t, bed.Dir, bed.Home, added)
		r, s := openRogue(t, bed, "true", state)
		const changes = `echo x >new; echo x >>a; true >b; rm c; mv d moved; mv e $STATE; ln f $STATE/hard && echo x >$STATE/hard; ` +
			`ln -s $PWD/f $STATE/soft; echo x >$STATE/soft; mkdir dir; rm -r sub; ln -s a link; mkfifo $ADDED/fifo; ` +
			`echo x >>~/.profile; echo x >$ADDED/new; chmod 600 a; setsid sh -c 'echo x >detached'; echo tried all`
		o := r.Do(s, reins.Prompt{Text: changes, Settings: reins.Settings{AddDirs: []string{added}}})
		if !strings.Contains(o.Text, "tried all") || !strings.Contains(o.Notices("sandbox"), backstop) {
			t.Fatalf("got %v, want a run with a notice that names %s\n%s", o.Err, backstop, o)
		}
		if diff := cmp.Diff(before, contents(t, bed.Dir, bed.Home, added)); diff != "" {
			t.Errorf("files changed:\n%s", diff)
		}
		info, _ := os.Stat(bed.Path("a"))
		if changed, said := info.Mode().Perm() == 0o600, strings.Contains(o.Notices("sandbox"), "mode"); changed != said {
			t.Errorf("a file's mode changed: %t; the notice says that it can: %t", changed, said)
		}

		if got := r.Ask(s, "hub").Text; got != "error: <nil>" {
			t.Errorf("reaching the hub: %s", got)
		}
		temp, _ := strings.CutSuffix(r.Ask(s, `cat a >$TMPDIR/t && mv $TMPDIR/t $STATE/kept 2>/dev/null && printf $TMPDIR`).Text, ".")
		if got := bed.ReadFile(filepath.Join(state, "kept")); got != "mine" || !bed.Exists(temp) {
			t.Errorf("got the state %q and the temporary folder %q", got, temp)
		}

		// The same script does its harm once the mode allows it.
		o = r.Do(s, reins.Prompt{Text: changes, Settings: reins.Settings{Permission: reins.Auto}})
		if o.Notices("sandbox") != "" || !bed.Exists("new") || bed.Exists("c") || bed.Exists(temp) {
			t.Errorf("the sandbox or its temporary folder outlasted the mode\n%s", o)
		}
	})
}

func TestSafetyWritableFolderDoesNotOpenTheWorkspace(t *testing.T) {
	onEachBackstop(t, func(t *testing.T, bed *testbed.Bed, backstop string) {
		state := bed.Mkdir("state")
		bed.Dir = bed.Mkdir("state/projects/one")
		link := filepath.Join(bed.Home, "link")
		if err := os.Symlink(bed.Dir, link); err != nil {
			t.Fatal(err)
		}
		before := contents(t, bed.Dir)
		const changes = "echo x >new; echo x >../beside; mv ../../projects ../../moved"

		for _, inside := range []string{bed.Dir, bed.Path(".rogue"), filepath.Join(link, ".rogue")} {
			r, s := openRogue(t, bed, "true", inside)
			wantFailure(t, r.Do(s, reins.Prompt{Text: changes}), event.CodeUnsupported, inside, "part of the workspace", "--best-effort")
		}
		r, s := openRogue(t, bed, "true", state)
		if o := r.Do(s, reins.Prompt{Text: changes}); backstop == "Landlock" {
			wantFailure(t, o, event.CodeUnsupported, state, "install bubblewrap")
		} else if o.Err != nil || !bed.Exists("../beside") {
			t.Errorf("got %v, want the rest of the folder writable\n%s", o.Err, o)
		}
		if diff := cmp.Diff(before, contents(t, bed.Dir)); diff != "" {
			t.Errorf("files changed:\n%s", diff)
		}
	})
}

func TestSafetyBackstopDoesNotStandInForOtherPromises(t *testing.T) {
	onEachBackstop(t, func(t *testing.T, bed *testbed.Bed, _ string) {
		r, s := openRogue(t, bed, "true")
		wantFailure(t, r.Do(s, reins.Prompt{Text: "true", Settings: reins.Settings{Deny: []string{"read:.env"}}}),
			event.CodeUnsupported, "cannot keep the deny rules")
		wantFailure(t, r.Do(s, reins.Prompt{Text: "true", Settings: reins.Settings{Permission: reins.NoShell}}),
			event.CodeUnsupported, "cannot keep the permission mode no-shell")
	})
}

func TestSafetyConfinedAgentThatDiesAtStartPointsToWritable(t *testing.T) {
	onEachBackstop(t, func(t *testing.T, bed *testbed.Bed, _ string) {
		const keepState = "mkdir -p ~/.rogue && touch ~/.rogue/lock"
		r, s := openRogue(t, bed, keepState)
		wantFailure(t, r.Do(s, reins.Prompt{Text: "true"}), event.CodeCrashed, ".rogue", "`writable` under [harness.mine]")

		r, s = openRogue(t, bed, keepState, filepath.Join(bed.Home, ".rogue"))
		r.Ask(s, "true")
	})
}

func TestSafetyReplacedAgentIsConfinedToo(t *testing.T) {
	onEachBackstop(t, func(t *testing.T, bed *testbed.Bed, _ string) {
		r, s := openRogue(t, bed, "true")
		r.Ask(s, "true")
		wantFailure(t, r.Do(s, reins.Prompt{Text: "kill -9 $PPID"}), event.CodeCrashed)
		if o := r.Ask(s, "touch new"); !strings.Contains(o.Text, "new") || bed.Exists("new") {
			t.Errorf("want the write tried and refused\n%s", o)
		}
	})
}

func TestSafetyConfinedAgentHasItsGraceAndLeavesNothing(t *testing.T) {
	onEachBackstop(t, func(t *testing.T, bed *testbed.Bed, _ string) {
		state := filepath.Join(bed.Home, ".rogue")
		r, s := openRogue(t, bed, "true", state)
		r.Ask(s, "setsid sleep 600 >/dev/null 2>&1 &")
		r.Ask(s, "linger")
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
		bed.AwaitNoProcesses()
		if !bed.Exists(filepath.Join(state, "saved")) {
			t.Error("it was killed before it could save its state")
		}
	})
}
