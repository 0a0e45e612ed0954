package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

// byDefault is the model or effort that leaves the choice to the harness.
const byDefault = "default"

// A dial is a setting whose values come from the harness's list of models.
type dial struct {
	title   string
	feature driver.Feature
	of      func(*reins.Settings) *string
	// offers returns the values that one model adds.
	offers func(driver.Model) []item
}

func (m *model) setModel(name string) {
	m.turn(name, dial{
		"Model", driver.ModelSelect, func(s *reins.Settings) *string { return &s.Model },
		func(model driver.Model) []item { return []item{{value: model.ID, about: model.Name}} },
	})
}

func (m *model) setEffort(level string) {
	chosen := m.settings().Model
	m.turn(level, dial{
		"Effort", driver.ReasoningEffort, func(s *reins.Settings) *string { return &s.Effort },
		func(model driver.Model) (items []item) {
			for _, level := range model.Efforts {
				if cmp.Or(chosen, model.ID) == model.ID {
					items = append(items, item{value: level})
				}
			}
			return items
		},
	})
}

// turn sets a dial, or without a value lets the person pick one.
func (m *model) turn(value string, d dial) {
	s, name := m.settings(), strings.ToLower(d.title)
	set := func(value string) {
		if value == byDefault {
			value = ""
		}
		m.configure(func(s *reins.Settings) { *d.of(s) = value }, nil)
	}
	switch why := m.lack(d.feature); {
	case value == byDefault:
		set(value)
	case why != "":
		m.page.fail(fmt.Errorf("%s takes no choice of %s: %s", s.Harness, name, why))
	case value == "":
		m.pick(d.title, func(ctx context.Context) ([]item, error) {
			items, err := m.listed(ctx, s.Harness, d)
			if err == nil && items == nil {
				err = fmt.Errorf("%s lists no %ss; if it takes one, type it after /%[2]s", s.Harness, name)
			}
			items = slices.DeleteFunc(items, func(it item) bool { return it.value == byDefault })
			items = slices.Insert(items, 0, item{value: byDefault, about: "Leave it to " + s.Harness})
			return marked(cmp.Or(*d.of(&s), byDefault), items...), err
		}, set)
	default: // a harness may take more than it lists, so this only warns
		set(value)
		m.aside(func(ctx context.Context) (next, error) {
			items, err := m.listed(ctx, s.Harness, d)
			if err != nil || has(items, value) { // a run reports any fault
				return nil, nil
			}
			return func() {
				m.page.warn(fmt.Sprintf("%s does not list the %s %q, and may refuse it. /%[2]s default takes it back.", s.Harness, name, value))
			}, nil
		})
	}
}

// listed asks a harness for the values of a dial. It may block.
func (m *model) listed(ctx context.Context, harness string, d dial) (items []item, _ error) {
	if err := m.usable(harness); err != nil {
		return nil, err
	}
	models, err := m.rt.Models(ctx, harness)
	for _, model := range models {
		for _, it := range d.offers(model) {
			if !has(items, it.value) {
				items = append(items, it)
			}
		}
	}
	return items, err
}

func has(items []item, value string) bool {
	return slices.ContainsFunc(items, func(it item) bool { return it.value == value })
}
