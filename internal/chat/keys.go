package chat

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/chat/editor"
	"github.com/reins/reins/internal/chat/screen"
	"github.com/reins/reins/internal/proc"
)

// focus returns the editor that typing goes to.
func (m *model) focus() *editor.Editor {
	switch {
	case m.picker != nil:
		return &m.picker.filter
	case m.answering():
		return &m.talk.ask.input
	}
	return &m.draft
}

func (m *model) paste(text string) {
	m.lastKey, m.hint, m.leaving = time.Now(), "", ""
	m.recalled = false
	if m.focus().Insert(text); m.answering() {
		m.talk.ask.edited()
	}
	m.typed()
}

func (m *model) press(key tea.KeyPressMsg) {
	name, again, drafting := key.Keystroke(), key.Keystroke() == m.leaving, !m.draft.Empty()
	m.lastKey, m.hint, m.leaving = time.Now(), "", ""
	switch {
	case name == "ctrl+c":
		m.interrupt(again)
	case name == "ctrl+d" && m.focus().Empty() && m.draft.Empty():
		m.quitBy(name, again || m.talk.run == nil)
	case name == "ctrl+z" && screen.CanSuspend:
		m.screen.Release()
		m.start(tea.Suspend)
	case name == "ctrl+l":
		_ = m.screen.Clear() // the next drawing has the error
	case m.picker != nil:
		m.pressInPicker(key)
	case m.answering():
		m.pressInAsk(key)
	case m.pressInCompletion(name):
	default:
		m.pressInDraft(key)
	}
	if a := m.talk.ask; a != nil && drafting && m.draft.Empty() {
		a.conceal() // so that it takes the keys when they rest
	}
	m.typed()
}

// typed brings the menus up to date with the text.
func (m *model) typed() {
	if m.picker != nil {
		m.picker.narrow()
	}
	m.complete()
}

func (m *model) pressInDraft(key tea.KeyPressMsg) {
	m.recalled = false
	switch name := key.Keystroke(); name {
	case "enter":
		if !m.refuseStrayAnswer() {
			m.enter(false)
		}
	case "tab":
		if a := m.talk.ask; a != nil {
			a.focused = a.ready
		} else if m.talk.run != nil {
			m.enter(true)
		}
	case "shift+tab":
		m.queue(m.togglePlan)
	case "esc":
		m.stop((*reins.Run).Cancel)
	case "up", "ctrl+p", "down", "ctrl+n":
		if by := direction(name); !m.draft.Climb(by, m.draftColumns()) {
			m.history.Step(&m.draft, by)
			m.recalled = true
		}
	case "ctrl+r":
		m.searchHistory()
	case "ctrl+g":
		if err := m.editElsewhere(); err != nil {
			m.page.fail(err)
		}
	default:
		m.draft.Press(key)
	}
}

// direction is -1 for a key that goes up, 1 for one that goes down, and otherwise 0.
func direction(key string) int {
	switch key {
	case "up", "ctrl+p":
		return -1
	case "down", "ctrl+n":
		return 1
	}
	return 0
}

// interrupt undoes the nearest thing: a menu, what is typed, the run, and last the chat.
func (m *model) interrupt(again bool) {
	switch r := m.talk.run; {
	case m.picker != nil:
		m.picker = nil
	case !m.focus().Empty():
		m.history.Keep(m.focus().Text())
		m.focus().Set("")
	case r != nil && !r.stopped:
		m.stop((*reins.Run).Cancel)
	case r != nil:
		m.stop((*reins.Run).Kill)
		m.quitBy("ctrl+c", again)
	default:
		m.stop((*reins.Run).Cancel) // one may be about to start
		m.attachments = nil
		m.quitBy("ctrl+c", again)
	}
}

// quitBy leaves if the person is sure, and otherwise says how to.
func (m *model) quitBy(key string, sure bool) {
	if sure {
		m.start(tea.Quit)
		return
	}
	m.leaving, m.hint = key, "Press Ctrl+"+strings.ToUpper(key[len(key)-1:])+" again to leave"
	if m.talk.run != nil {
		m.hint += ", which stops the runs that were sent from here"
	}
}

// editElsewhere hands the draft and the terminal to the person's own editor.
func (m *model) editElsewhere() error {
	file, err := os.CreateTemp("", "reins-prompt-*.md")
	if err != nil {
		return err
	}
	_, err = file.WriteString(m.draft.Text())
	if err := cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	program := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	cmd := exec.Command("sh", "-c", cmp.Or(program, "vi")+` "$1"`, "sh", file.Name())
	if runtime.GOOS == "windows" {
		cmd = exec.Command("cmd", "/c", cmp.Or(program, "notepad"), file.Name())
	}
	cmd.Env = proc.Environ(backstage.HandsOf(m.rt).Environ())
	m.screen.Release()
	m.start(tea.ExecProcess(cmd, func(failed error) tea.Msg {
		text, err := os.ReadFile(file.Name())
		_ = os.Remove(file.Name())
		return next(func() {
			if m.retake(); cmp.Or(failed, err) != nil {
				m.page.warn("The editor failed: " + cmp.Or(failed, err).Error() + ". Set EDITOR to one that works.")
				return
			}
			m.draft.Set(strings.TrimRight(string(text), "\r\n"))
		})
	}))
	return nil
}
