package chat

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/internal/workspace"
)

// filesOffered is the most that @ lists.
const filesOffered = 50

// A completion offers to finish the word at the cursor.
type completion struct {
	menu
	// word is the one at the cursor, and found the one that the menu was made for.
	word, found string
	dismissed   bool
	cancel      context.CancelFunc
}

func (c *completion) showing() bool { return c != nil && !c.dismissed && len(c.items) > 0 }

// outrun reports whether typing has got ahead of the menu, and no longer leads to its choice.
func (c *completion) outrun() bool {
	return c.found != c.word && !strings.Contains(strings.ToLower(c.items[c.at].value), strings.ToLower(c.word[1:]))
}

// complete opens, narrows or closes the menu for the draft as it is now.
func (m *model) complete() {
	word, last := m.draft.Word(), m.completion
	slash := strings.HasPrefix(word, "/") && word == m.draft.Text()
	if m.recalled || m.focus() != &m.draft || !slash && !strings.HasPrefix(word, "@") {
		word = ""
	}
	if last != nil && last.word == word {
		return
	}
	if m.completion = nil; last != nil {
		last.cancel()
	}
	if word == "" {
		return
	}
	t := m.talk
	ctx, cancel := context.WithCancel(t.ctx)
	c := &completion{word: word, cancel: cancel}
	if m.completion = c; slash {
		c.items, c.found = m.slashItems(word), word
		m.aside(func(context.Context) (next, error) {
			offered, err := t.session.Commands(ctx)
			if err != nil { // ours are still on offer
				return nil, nil
			}
			return func() {
				t.commands = offered
				c.items = m.slashItems(word)
				c.at = min(c.at, max(len(c.items)-1, 0))
			}, nil
		})
		return
	}
	if last != nil && last.showing() && last.word[0] == '@' { // it stays until there is a better one
		c.menu = last.menu
	}
	dir := t.info.Dir
	m.aside(func(context.Context) (next, error) {
		paths, _ := workspace.Files(ctx, dir, word[1:], filesOffered) // a name can still be typed
		return func() {
			c.menu, c.found = menu{}, word
			for _, path := range paths {
				c.items = append(c.items, item{value: mention(path), label: path})
			}
		}, nil
	})
}

func mention(path string) string {
	if strings.ContainsAny(path, " \t") {
		return `@"` + path + `"`
	}
	return "@" + path
}

// slashItems are our commands and then the harness's, but for those that ours hide.
func (m *model) slashItems(word string) []item {
	var items []item
	for _, c := range commands() {
		items = append(items, item{value: "/" + c.name, label: c.name + " " + c.takes, about: c.about})
	}
	for _, c := range m.talk.commands {
		if ours, _ := findCommand("/" + c.Name); ours == nil {
			about := m.talk.info.Settings.Harness + ": " + strings.TrimSpace(c.Description+" "+c.Hint)
			items = append(items, item{value: "/" + c.Name, label: c.Name, about: about})
		}
	}
	items = slices.DeleteFunc(matching(items, word[1:]), func(it item) bool {
		return !strings.Contains(strings.ToLower(it.value), strings.ToLower(word[1:]))
	})
	if i := slices.IndexFunc(items, func(it item) bool { return it.value == word }); i > 0 {
		items[0], items[i] = items[i], items[0] // what is typed in full must not run another
	}
	for i := range items {
		items[i].label = "/" + items[i].label
	}
	return items
}

// pressInCompletion reports whether the menu has taken a key.
func (m *model) pressInCompletion(key string) bool {
	c := m.completion
	switch ours, _ := findCommand(m.draft.Text()); {
	case !c.showing():
		return false
	case key == "esc":
		c.dismissed = true
	case direction(key) != 0:
		c.move(direction(key))
	case key != "tab" && key != "enter":
		return false
	case key == "enter" && ours != nil && c.word[0] == '/' && c.at == 0: // the menu does not list aliases
		return false
	case c.outrun():
		return key == "tab"
	case key == "enter" && (c.word[0] == '/' || c.word == c.items[c.at].value):
		m.draft.Complete(c.items[c.at].value)
		m.enter(false)
	default:
		m.draft.Complete(c.items[c.at].value + " ")
	}
	return true
}
