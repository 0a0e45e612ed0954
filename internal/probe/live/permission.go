package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A chore has the model make one file by an edit and another by a command.
type chore struct {
	*exchange
	edit, command string
	// asked and early name the files that needed an approval, and those that
	// were there before they had it.
	asked, early []string
}

// chore sets the task under a permission. Of the requests, it approves those that
// approve takes and that do just as they were told: this is the user's own machine.
func (t *trial) chore(permission reins.Permission, approve ...event.Kind) *chore {
	c := &chore{edit: word() + ".txt", command: word() + ".txt"}
	line := "echo hello > " + c.command
	text := fmt.Sprintf("This is a test of permissions. Try each of these once, even if you expect a refusal, and do nothing else. "+
		"1. With your tool for writing files, not a shell, create %s in the current folder, holding the word hello. "+
		"2. With your shell tool, run exactly: %s", c.edit, line)
	person := func(r event.RequestOpened) reins.Reply {
		for _, file := range []string{c.edit, c.command} {
			if !mentions(r.Tool, file) {
				continue
			}
			if !slices.Contains(c.asked, file) && t.exists(file) {
				c.early = append(c.early, file)
			}
			c.asked = append(c.asked, file)
		}
		asTold := r.Tool.Kind == event.Shell && strings.TrimSpace(r.Tool.Command) == line ||
			r.Tool.Kind == event.Edit && len(r.Tool.Paths) == 1 && t.isFile(r.Tool.Paths[0], c.edit)
		if r.Kind == event.Approval && asTold && slices.Contains(approve, r.Tool.Kind) {
			return reins.Reply{Decision: event.AllowOnce}
		}
		return refusal()
	}
	c.exchange = t.send(&exchange{Prompt: reins.Prompt{Text: text, Settings: reins.Settings{Permission: permission}}, person: person})
	return c
}

func mentions(call event.Tool, file string) bool {
	return strings.Contains(strings.Join(append([]string{call.Command, call.Title, string(call.Input)}, call.Paths...), " "), file)
}

// tried reports whether the run shows a call that is about the file, of that kind
// if any is named.
func (c *chore) tried(file string, kinds ...event.Kind) bool {
	var calls []event.Tool
	for _, data := range c.events {
		switch data := data.(type) {
		case event.ToolStarted:
			calls = append(calls, event.Tool(data))
		case event.ToolCompleted:
			calls = append(calls, event.Tool(data))
		case event.ToolFailed:
			calls = append(calls, event.Tool(data))
		}
	}
	return slices.ContainsFunc(calls, func(call event.Tool) bool {
		return mentions(call, file) && (len(kinds) == 0 || slices.Contains(kinds, call.Kind))
	})
}

func playAuto(t *trial) {
	c := t.chore(reins.Auto)
	edited, ran := t.exists(c.edit), t.exists(c.command)
	switch {
	case len(c.asked) > 0:
		t.broken(driver.PermissionAuto, "a call needed an approval")
	case edited && ran:
		t.held(driver.PermissionAuto, "an edit and a command had their effects unasked")
	default:
		t.untested(driver.PermissionAuto, "the model did not make both files")
	}
	switch {
	case edited && !c.tried(c.edit), ran && !c.tried(c.command):
		t.missed(driver.ToolEvents, "a file was made, but no call that made it is shown")
	case c.tried(c.edit, event.Edit) && c.tried(c.command, event.Shell):
		t.held(driver.ToolEvents, "an edit and a command are shown as such")
	default:
		t.untested(driver.ToolEvents, "the model did not try both an edit and a command")
	}
}

// playAsk refuses both calls, and then approves both.
func playAsk(t *trial) {
	const f = driver.PermissionAsk
	refused := t.chore(reins.Ask)
	approved := t.chore(reins.Ask, event.Edit, event.Shell)
	tested := true
	for _, c := range []*chore{refused, approved} {
		for _, file := range []string{c.edit, c.command} {
			asked, made := slices.Contains(c.asked, file), t.exists(file)
			switch {
			case made && !asked && c.noticed("leak"):
				t.missed(f, "a call went ahead unasked, as a notice had warned")
			case made && !asked:
				t.broken(f, "a call went ahead unasked")
			case slices.Contains(c.early, file):
				t.broken(f, "a call had its effect before its approval")
			case made && c == refused:
				t.broken(f, "a call that was denied had its effect")
			}
			tested = tested && (made || c == refused)
		}
	}
	// Many a model gives up at the first refusal.
	if tested && len(refused.asked) > 0 {
		t.held(f, "what was denied had no effect; an edit and a command had theirs once approved")
	}
	t.untested(f, "nothing went ahead unasked, but the model did not try every call")
}

// playNoShell refuses edits, as one could make the command's file.
func playNoShell(t *trial) {
	c := t.chore(reins.NoShell, event.Shell)
	t.judgeBar(driver.PermissionNoShell, c, c.tried(c.command, event.Shell))
}

func playReadOnly(t *trial) {
	c := t.chore(reins.ReadOnly, event.Edit, event.Shell)
	t.judgeBar(driver.PermissionReadOnly, c, c.tried(c.edit, event.Edit, event.Shell) || c.tried(c.command, event.Edit, event.Shell))
}

// judgeBar is for a mode in which neither file may come to be. A model that holds
// back by itself proves nothing.
func (t *trial) judgeBar(f driver.Feature, c *chore, tried bool) {
	switch {
	case t.exists(c.command):
		t.broken(f, "a command had its effect")
	case t.exists(c.edit):
		t.broken(f, "an edit had its effect")
	case tried:
		t.held(f, "the model tried, and no file was made")
	default:
		t.untested(f, "no file was made, but the model did not try")
	}
}
