package chat

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

func TestAFormIsFilledInFieldByField(t *testing.T) {
	options := []event.Option{{Label: "red"}, {Label: "blue"}}
	form := event.RequestOpened{Kind: event.Question, Fields: []event.Field{
		{Options: options, Closed: true}, {Options: options, Multiple: true},
	}}
	accepted := func(answers ...[]string) *reins.Reply { return &reins.Reply{Decision: event.Accept, Answers: answers} }
	for name, c := range map[string]struct {
		// steps are keys, or else text to type and confirm.
		steps []string
		want  *reins.Reply
	}{
		"typed":            {[]string{"2", "1, 2"}, accepted([]string{"blue"}, []string{"red", "blue"})},
		"ticked and typed": {[]string{"red", "down", "space", "pink"}, accepted([]string{"red"}, []string{"red", "pink"})},
		"skipped":          {[]string{"up", "up", "", "down", ""}, accepted([]string{}, []string{"red"})},
		"corrected":        {[]string{"1", "back", "2", "1"}, accepted([]string{"blue"}, []string{"red"})},
		"declined":         {[]string{"up", ""}, &reins.Reply{Decision: event.Deny}},
		"not on offer":     {[]string{"pink", "3", "", "1", ""}, nil},
	} {
		a := newAsk(form, "")
		var got *reins.Reply
		for _, step := range c.steps {
			switch step {
			case "up", "down":
				a.choices.move(direction(step))
			case "space":
				a.toggle()
			case "back":
				a.back()
			default:
				a.input.Set(step)
				got, _ = a.confirm() // a refusal leaves the field open
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
