package chat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/parse"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/fspath"
)

// A command is one of the chat's own. Any other goes to the harness.
type command struct {
	name, takes, about string
	run                func(m *model, argument string)
}

func commands() []command {
	return []command{
		{"harness", "[NAME]", "Move the conversation to another agent", (*model).setHarness},
		{"model", "[NAME]", "Choose the model", (*model).setModel},
		{"effort", "[LEVEL]", "Choose how hard it reasons", (*model).setEffort},
		{"permission", "[MODE]", "Choose what it may do unasked", (*model).setPermission},
		{"mode", "[MODE]", "Act, plan or only answer", (*model).setMode},
		{"attach", "[FILE]", "Send a file or an image with the next message", (*model).attach},
		{"compact", "", "Shorten what the agent remembers", (*model).compact},
		{"fallback", "[NAME...]", "Choose who carries on after a rate limit", (*model).setFallback},
		{"diff", "", "Show what this session did to the files", (*model).diff},
		{"undo", "[force]", "Take back the latest change to the files", (*model).undo},
		{"usage", "", "Show tokens and cost by harness", (*model).usage},
		{"new", "[NAME]", "Start another session", (*model).newSession},
		{"resume", "[SESSION]", "Turn to an earlier session", (*model).resume},
		{"fork", "[NAME]", "Go on in a copy of this session", (*model).fork},
		{"rename", "NAME", "Name this session", (*model).rename},
		{"help", "", "Show the commands and keys", (*model).help},
		{"quit", "", "Leave", func(m *model, _ string) { m.start(tea.Quit) }},
	}
}

// findCommand returns nil unless text is one of ours.
func findCommand(text string) (_ *command, argument string) {
	words := strings.Fields(text)
	if !strings.HasPrefix(text, "/") {
		return nil, ""
	}
	// A harness's own /clear or /exit would leave it at odds with the log.
	name := cmp.Or(map[string]string{"/clear": "new", "/exit": "quit"}[words[0]], words[0][1:])
	for _, c := range commands() {
		if c.name == name {
			return &c, strings.TrimSpace(text[len(words[0]):])
		}
	}
	return nil, ""
}

func (m *model) help(string) {
	var rows [][2]string
	for _, c := range commands() {
		rows = append(rows, [2]string{"/" + c.name + " " + c.takes, c.about})
	}
	m.table(append(rows, [2]string{"/…", "Any other goes to the harness"}))
	m.table([][2]string{
		{"Enter", "Send; during a run, steer it if it can be"},
		{"Tab", "Complete; during a run, queue the message"},
		{"Alt+Enter, Ctrl+J", "New line; also Shift+Enter in most terminals"},
		{"@", "Name a file"},
		{"↑ ↓, Ctrl+R", "Step through or search the history"},
		{"Shift+Tab", "Plan mode on or off"},
		{"Ctrl+G", "Write in your own editor"},
		{"Esc", "Stop the run"},
		{"Ctrl+C", "Clear the draft, stop the run, or leave"},
		{"Ctrl+D", "Leave"},
	})
}

// table sets a name and its text side by side, or one below the other in a narrow window.
func (m *model) table(rows [][2]string) {
	const names, narrow = 20, 44
	m.page.Gap()
	for _, row := range rows {
		name := console.Bold(row[0] + " ")
		if name.Text += console.Padding(names, name).Text; m.page.Width() < narrow {
			m.page.Line(console.Bold(row[0]))
			name = console.Padding(2)
		}
		m.page.lines(layout.Wrap(name, m.page.Width(), console.Plain(row[1])))
	}
	m.page.Gap()
}

func (m *model) compact(string) {
	s, overlay := m.talk.session, m.overlay
	if err := m.usable(m.talk.info.Settings.Harness); err != nil {
		m.page.fail(err)
		return
	}
	m.do(func(ctx context.Context) (next, error) {
		_, err := s.Compact(ctx, overlay)
		return m.refresh, err
	})
}

func (m *model) usage(string) {
	t := m.talk
	m.do(func(ctx context.Context) (next, error) {
		spent, err := t.session.Usage(ctx)
		if err != nil {
			return nil, err
		}
		return func() {
			var rows [][2]string
			for _, harness := range slices.Sorted(maps.Keys(spent)) {
				rows = append(rows, [2]string{harness, cmp.Or(strings.Join(render.Usage(spent[harness]), " · "), "not reported")})
			}
			if c := t.context; c.Used > 0 && c.Window > 0 {
				rows = append(rows, [2]string{"Context", render.Short(c.Used) + " of " + render.Short(c.Window) + " tokens"})
			}
			if m.table(rows); len(rows) == 0 {
				m.page.tell("Nothing has been used yet.")
			} else if m.opts.Scripted != nil {
				m.page.tell("The scripted model makes these figures up.")
			}
		}, nil
	})
}

// attach takes a path as @ completes it, or as a terminal writes a file that is dropped on it.
func (m *model) attach(path string) {
	if path == "" {
		if m.draft.Empty() {
			m.draft.Set("/attach @")
			m.complete()
		}
		return
	}
	path = strings.Trim(strings.ReplaceAll(strings.TrimPrefix(path, "@"), `\ `, " "), `"'`)
	home, _ := os.UserHomeDir() // without one the file is not found
	path = fspath.From(m.talk.info.Dir, fspath.Expand(home, path))
	attached := slices.Clone(m.attachments)
	m.do(func(context.Context) (next, error) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("there is no file %s; type /attach @ to choose one", path)
		}
		file, err := parse.Attachment(path)
		if attached = append(attached, file); err == nil {
			err = m.rt.Check(reins.Prompt{Text: "-", Attachments: attached})
		}
		if err != nil {
			return nil, err
		}
		return func() {
			m.attachments = attached
			m.cautionAttachment(file)
		}, nil
	})
}
