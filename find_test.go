//go:build unix

package reins_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// A desktop is a bed with a bare PATH, and a stub for a login shell. The names of
// its programs exist on no machine.
type desktop struct {
	*testbed.Bed
	t *testing.T
}

func newDesktop(t *testing.T, startUp string) desktop {
	t.Parallel()
	d := desktop{testbed.New(t), t}
	shell := d.install("shell", "#!/bin/sh\necho \"$1 $2\" >>$HOME/asked\n"+startUp+"\neval \"$4\"\n")
	d.Setenv("REINS_HERMETIC", "SHELL="+shell, "PATH="+d.Mkdir("bare"), "TOOLS="+os.Getenv("PATH"))
	return d
}

// install writes a program in the home.
func (d desktop) install(name, script string) string {
	path := d.WriteFile(filepath.Join(d.Home, name), script)
	if err := os.Chmod(path, 0o755); err != nil {
		d.t.Fatal(err)
	}
	return path
}

func (d desktop) asked() int {
	log, _ := os.ReadFile(filepath.Join(d.Home, "asked"))
	return strings.Count(string(log), "-l -i\n")
}

// A maker is a driver that runs the program of its name, and says what that prints.
type maker struct{ *puppet }

func (m maker) Describe() driver.Description {
	return driver.Description{Name: m.name, Command: []string{m.name}}
}

func (d desktop) run(names ...string) rig.Outcome {
	var drivers []driver.Driver
	for _, name := range names {
		drivers = append(drivers, maker{&puppet{name: name, prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
			p, err := c.Harness.Start(ctx, driver.Command{})
			if err == nil {
				say(t, strings.TrimSpace(string(must(io.ReadAll(p)))))
			}
			return err
		}}})
	}
	r := rig.Open(d.t, d.Bed, reins.Options{Drivers: drivers})
	var settings reins.Settings
	if len(names) == 1 {
		settings.Harness = names[0]
	}
	return r.Do(r.Begin(settings), reins.Prompt{Text: "go"})
}

const (
	needsInterpreter = "#!/usr/bin/env zz-node\n"
	saysItsPlace     = "#!/bin/sh\necho \"${0#$HOME/}\"\n"
)

func TestLoginShellLeadsToAHarnessAndItsInterpreter(t *testing.T) {
	for name, startUp := range map[string]string{
		"colons":    `PATH="$HOME/my tools:$HOME/runtime"`,
		"spaces":    `PATH="/no/such $HOME/my tools $HOME/runtime"`,
		"talkative": `printf 'Welcome\n/tmp: '; read -r answer; PATH="$HOME/my tools:.:$HOME/runtime"`,
		"daemon":    `PATH=$TOOLS sleep 600 & PATH="$HOME/my tools:$HOME/runtime"`,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesktop(t, startUp)
			d.install("my tools/zz-agent", needsInterpreter)
			d.install("runtime/zz-node", saysItsPlace)
			equal(t, "first answer", d.run("zz-agent").Text, "runtime/zz-node")
			equal(t, "second answer", d.run("zz-agent").Text, "runtime/zz-node")
			equal(t, "times asked", d.asked(), 1)
		})
	}
}

func TestInterpreterOffPathIsFoundForAHarnessOnIt(t *testing.T) {
	d := newDesktop(t, `PATH=$HOME/runtime`)
	d.Setenv("PATH=" + filepath.Dir(d.install("path/zz-agent", needsInterpreter)))
	d.install("runtime/zz-node", saysItsPlace)
	equal(t, "answer", d.run("zz-agent").Text, "runtime/zz-node")

	for _, version := range []string{"v9.11.2", "v24.10.0", "v24.9.0"} {
		d.install(".nvm/versions/node/"+version+"/bin/zz-node", saysItsPlace)
	}
	equal(t, "answer", d.run("zz-agent").Text, ".nvm/versions/node/v24.10.0/bin/zz-node")
}

func TestLoginShellThatGivesNoAnswerIsNamed(t *testing.T) {
	for startUp, want := range map[string]string{
		"echo bad profile >&2; exit 3":        "bad profile",
		"echo /a /b; exit":                    "no answer",
		"trap '' TERM; PATH=$TOOLS sleep 600": "no answer within 5s",
	} {
		t.Run(want, func(t *testing.T) {
			d := newDesktop(t, startUp)
			usual := filepath.Dir(d.install(".local/bin/other", ""))
			for range 2 {
				o := d.run("zz-agent")
				equal(t, "code", o.Code(), event.CodeNotInstalled)
				holds(t, o.Err.Error(), "zz-agent was not found in", "bare", usual, "the login shell "+d.Home, want)
			}
			equal(t, "times asked", d.asked(), 1)
		})
	}
}

func TestLoginShellIsNotAskedWithoutNeedOrLeave(t *testing.T) {
	d := newDesktop(t, `PATH=$HOME/far`)
	d.install("far/zz-far", saysItsPlace)
	d.install(".zz-agent-code/bin/zz-agent", saysItsPlace)
	equal(t, "the default harness", d.run("zz-far", "zz-agent").Text, ".zz-agent-code/bin/zz-agent")
	env := d.Env
	for _, entry := range []string{"REINS_HERMETIC=1", "SHELL"} {
		d.Setenv(entry)
		equal(t, entry, d.run("zz-far").Code(), event.CodeNotInstalled)
		d.Env = env
	}
	equal(t, "times asked", d.asked(), 0)
	equal(t, "the default harness", d.run("zz-none", "zz-far").Text, "far/zz-far")
}

func TestBedsKeepTheMachinesHarnessesOutOfReach(t *testing.T) {
	holds(t, strings.Join(testbed.New(t).Env, "\n"), "REINS_HERMETIC=1")
}
