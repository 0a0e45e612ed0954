package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/chat/editor"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/parse"
	"github.com/reins/reins/internal/cli/render"
)

// questionRows is the most that a question's text takes of the live area.
const questionRows = 4

// An ask puts a request to the person. No choice is picked out at first, so a
// stray Enter answers nothing.
type ask struct {
	event.RequestOpened
	call    string
	choices menu
	input   editor.Editor
	// answers are those to the fields before the one that is shown.
	answers [][]string

	// seen is when it was first drawn. It is ready once the keyboard has been
	// quiet since, and only then may it be focused.
	seen                 time.Time
	ready, focused, sent bool
}

func newAsk(r event.RequestOpened, call string) *ask {
	a := &ask{RequestOpened: r, call: call}
	a.offer()
	return a
}

// conceal has the request wait for quiet again.
func (a *ask) conceal() {
	a.seen, a.ready = time.Time{}, false
	a.blur()
}

// blur gives up the keys and the choice, which a later Enter must not confirm.
func (a *ask) blur() { a.focused, a.choices.at = false, -1 }

// edited lets what has just been typed or pasted overrule an earlier choice.
func (a *ask) edited() {
	if !a.input.Empty() {
		a.choices.at = -1
	}
}

// field is the one that a question has come to.
func (a *ask) field() event.Field {
	if len(a.answers) < len(a.Fields) {
		return a.Fields[len(a.answers)]
	}
	return event.Field{}
}

// offer lists the choices. The value of each is what could be typed instead.
func (a *ask) offer() {
	a.input.Set("")
	a.choices = menu{at: -1}
	add := func(value, label, about string) {
		a.choices.items = append(a.choices.items, item{value: value, label: label, about: about})
	}
	switch a.Kind {
	case event.Question:
		for i, option := range a.field().Options {
			if render.Numbered(a.field()) {
				add(option.Label, fmt.Sprint(i+1, ". ", option.Label), option.Description)
			} else {
				add(option.Label, option.Label, option.Description)
			}
		}
		add("", "Skip", "")
		add("", "Decline to answer", "")
	case event.Plan:
		add("y", "y · Accept", "")
		add("n", "n · Reject", "")
	default:
		add("y", "y · Allow once", "")
		if len(a.Grants) > 0 {
			add("s", "s · Allow for this session", "")
			add("a", "a · Always allow in this project", "")
		}
		add("n", "n · Deny", "")
	}
}

// toggle ticks an option of a field that takes several.
func (a *ask) toggle() {
	if at := a.choices.at; a.field().Multiple && 0 <= at && at < len(a.field().Options) {
		a.choices.items[at].current = !a.choices.items[at].current
	}
}

func (a *ask) back() {
	if len(a.answers) > 0 {
		a.answers = a.answers[:len(a.answers)-1]
		a.offer()
	}
}

// confirm takes what is chosen or typed. It returns no reply while a question has fields left.
func (a *ask) confirm() (*reins.Reply, error) {
	typed := strings.TrimSpace(a.input.Text())
	if a.Kind == event.Question {
		return a.confirmField(typed)
	}
	if a.choices.at >= 0 {
		if chosen := a.choices.items[a.choices.at].value; chosen == "n" {
			typed = "n " + typed
		} else {
			typed = chosen
		}
	}
	reply, ok := parse.Verdict(typed, len(a.Grants) > 0)
	if !ok {
		return nil, errors.New("choose with ↑ ↓, or type a letter; Tab is for a message")
	}
	if a.Kind == event.Plan && reply.Decision.Allows() {
		reply.Decision = event.Accept
	}
	return &reply, nil
}

func (a *ask) confirmField(typed string) (*reins.Reply, error) {
	field, at := a.field(), a.choices.at
	skip, decline := len(field.Options), len(field.Options)+1
	answers := []string{}
	for _, it := range a.choices.items {
		if it.current {
			answers = append(answers, it.value)
		}
	}
	switch {
	case at == decline:
		return &reins.Reply{Decision: event.Deny, Reason: typed}, nil
	case at == skip:
		answers = []string{}
	case at >= 0 && len(answers) == 0:
		answers = append(answers, field.Options[at].Label)
	default:
		more, err := parse.Answer(field, typed)
		if err != nil {
			return nil, err
		}
		more = slices.DeleteFunc(more, func(answer string) bool { return slices.Contains(answers, answer) })
		if answers = append(answers, more...); len(answers) == 0 {
			return nil, errors.New("choose with ↑ ↓, or type an answer")
		}
	}
	if len(a.answers)+1 >= len(a.Fields) {
		return &reins.Reply{Decision: event.Accept, Answers: append(slices.Clone(a.answers), answers)}, nil
	}
	a.answers = append(a.answers, answers)
	a.offer()
	return nil, nil
}

// fits reports whether the live area can show all of a question, with nothing cut.
func (a *ask) fits(columns int) bool {
	return !slices.ContainsFunc(a.Fields, func(f event.Field) bool {
		labels, abouts := 0, 0
		for _, o := range f.Options {
			labels, abouts = max(labels, console.Width(o.Label)), max(abouts, console.Width(o.Description))
		}
		return len(layout.Plain(f.Text, columns-20)) > questionRows || labels+abouts+10 > columns || abouts > 0 && labels > columns/2
	})
}

// title says what is asked.
func (a *ask) title(columns int) []layout.Line {
	mark, asker := console.Yellow("? "), console.Cyan("")
	if a.Agent != "" {
		asker.Text = a.Agent + ": "
	}
	switch a.Kind {
	case event.Question:
		place := console.Dim("")
		if len(a.Fields) > 1 {
			place.Text = fmt.Sprintf("%d/%d ", len(a.answers)+1, len(a.Fields))
		}
		rows := layout.Wrap(mark, columns, asker, place, console.Bold(a.field().Text))
		return rows[:min(len(rows), questionRows)]
	case event.Plan:
		return []layout.Line{{mark, asker, console.Bold("Go ahead with this plan?")}}
	}
	return []layout.Line{{mark, asker, console.Bold("Allow this? "), console.Plain(console.Reveal(a.call))}}
}

// placeholder says what may be typed.
func (a *ask) placeholder() string {
	switch field := a.field(); {
	case a.Kind != event.Question:
		return "Type a letter, or n and a reason"
	case field.Closed:
		return "Type an option"
	case len(field.Options) > 0:
		return "Type an option, or your own answer"
	}
	return "Type your answer"
}

// keys names those that work in it.
func (a *ask) keys() []string {
	keys := []string{"↑ ↓ choose", "Enter answer"}
	if a.field().Multiple && len(a.field().Options) > 0 {
		keys = slices.Insert(keys, 1, "Space tick")
	}
	if len(a.answers) > 0 {
		keys = append(keys, "Shift+Tab back")
	}
	return append(keys, "Esc stop", "Tab write a message")
}
