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

// settings returns those that the next prompt would run under.
func (m *model) settings() reins.Settings {
	s, defaults := m.talk.info.Settings, m.rt.Defaults()
	s.Permission = cmp.Or(m.overlay.Permission, s.Permission, defaults.Permission)
	s.Mode = cmp.Or(s.Mode, defaults.Mode)
	return s
}

// configure changes the session's settings, and has its harness made ready for them.
func (m *model) configure(change func(*reins.Settings), then next) {
	t := m.talk
	m.do(func(ctx context.Context) (next, error) {
		if err := t.session.Configure(ctx, change); err != nil {
			return nil, err
		}
		info, err := t.session.Info(ctx)
		if err != nil {
			return nil, err
		}
		return func() {
			if t.info = info; t.run != nil {
				t.run.outdated = true
				m.page.warn("The run in progress keeps its settings. Esc stops it.")
			}
			if then != nil {
				then()
			}
		}, nil
	})
}

// usable returns why a harness may not be used in this chat, if there is a reason.
func (m *model) usable(harness string) error {
	if m.opts.Scripted == nil || slices.Contains(m.opts.Scripted, harness) {
		return nil
	}
	return fmt.Errorf("harness %q cannot be scripted; choose one with /harness", harness)
}

// warm starts the harness, and says what to do if it could not run a turn.
func (m *model) warm() {
	t, overlay := m.talk, m.overlay
	harness := t.info.Settings.Harness
	if m.usable(harness) != nil {
		return
	}
	m.aside(func(context.Context) (next, error) {
		_ = t.session.Warm(t.ctx, overlay) // a hint: the next run reports any fault
		statuses, err := m.rt.Probe(t.ctx, harness)
		if err != nil || statuses[0].State == driver.Ready {
			return nil, nil
		}
		return func() {
			if h := m.withFix(statuses[0]); m.talk == t && t.info.Settings.Harness == harness {
				text := harness + " is not ready: " + strings.TrimRight(h.Problem, ".") + "."
				if h.Fix != "" {
					text += "\nRun `" + h.Fix + "` in another terminal."
				}
				m.page.warn(text + "\n/harness shows the others.")
			}
		}, nil
	})
}

// withFix knows what a probe does not: that a scripted harness is our own copy.
func (m *model) withFix(h reins.HarnessStatus) reins.HarnessStatus {
	if m.opts.Scripted != nil && h.State == driver.NotInstalled {
		h.Problem, h.Fix = "Reins has no copy of its own", "reins install "+h.Name
	}
	return h
}

func (m *model) setHarness(name string) {
	if name != "" {
		if err := m.usable(name); err != nil {
			m.page.fail(err)
			return
		}
		m.configure(func(s *reins.Settings) { s.Harness = name }, m.warm)
		return
	}
	current := m.settings().Harness
	m.pick("Harness", func(ctx context.Context) ([]item, error) {
		statuses, err := m.rt.Probe(ctx, m.opts.Scripted...)
		var ready, others []item
		for _, h := range statuses {
			it := item{value: h.Name, about: strings.TrimSpace(h.Title + " " + h.Version), current: h.Name == current}
			if h.State == driver.Ready {
				ready = append(ready, it)
				continue
			}
			h = m.withFix(h)
			if it.about = strings.ReplaceAll(string(h.State), "_", " "); h.Fix != "" {
				it.about += ": " + h.Fix
			}
			others = append(others, it)
		}
		return append(ready, others...), err
	}, m.setHarness)
}

func (m *model) setModel(name string) {
	if name != "" {
		m.configure(func(s *reins.Settings) { s.Model = unlessDefault(name) }, nil)
		return
	}
	s := m.settings()
	m.pickFromModels("Model", s.Model, m.setModel, func(model driver.Model) []item {
		return []item{{value: model.ID, about: model.Name}}
	})
}

func (m *model) setEffort(level string) {
	if level != "" {
		m.configure(func(s *reins.Settings) { s.Effort = unlessDefault(level) }, nil)
		return
	}
	s := m.settings()
	m.pickFromModels("Effort", s.Effort, m.setEffort, func(model driver.Model) (items []item) {
		for _, level := range model.Efforts {
			if cmp.Or(s.Model, model.ID) == model.ID {
				items = append(items, item{value: level})
			}
		}
		return items
	})
}

func unlessDefault(word string) string {
	if word == byDefault {
		return ""
	}
	return word
}

// pickFromModels offers the default, and what each of the harness's models adds.
func (m *model) pickFromModels(title, current string, choose func(string), adds func(driver.Model) []item) {
	harness := m.settings().Harness
	m.pick(title, func(ctx context.Context) ([]item, error) {
		if err := m.usable(harness); err != nil {
			return nil, err
		}
		models, err := m.rt.Models(ctx, harness)
		items := []item{{value: byDefault, about: "Leave it to " + harness}}
		for _, model := range models {
			for _, it := range adds(model) {
				if !slices.ContainsFunc(items, func(known item) bool { return known.value == it.value }) {
					items = append(items, it)
				}
			}
		}
		if word := strings.ToLower(title); err == nil && len(items) == 1 {
			err = fmt.Errorf("%s lists no %ss; if it takes one, type it after /%[2]s", harness, word)
		}
		return marked(cmp.Or(current, byDefault), items...), err
	}, choose)
}

func marked(current string, items ...item) []item {
	for i := range items {
		items[i].current = items[i].value == current
	}
	return items
}

// setPermission leaves auto out of the session, as `reins run` does: it must be asked for each time.
func (m *model) setPermission(word string) {
	switch permission := reins.Permission(strings.ToLower(word)); permission {
	case "":
		m.pick("Permission", these(marked(string(m.settings().Permission),
			item{value: string(reins.Ask), about: "Ask before edits, commands and fetches"},
			item{value: string(reins.NoShell), about: "Run no command, and ask before edits"},
			item{value: string(reins.ReadOnly), about: "Change none of your files"},
			item{value: string(reins.Auto), about: "Do anything without asking, until you leave"},
		)...), m.setPermission)
	case reins.Auto:
		m.configure(func(*reins.Settings) {}, func() { m.overlay.Permission = permission })
	default:
		m.configure(func(s *reins.Settings) { s.Permission = permission }, func() { m.overlay.Permission = "" })
	}
}

func (m *model) setMode(word string) {
	if word != "" {
		m.configure(func(s *reins.Settings) { s.Mode = reins.Mode(strings.ToLower(word)) }, nil)
		return
	}
	m.pick("Mode", these(marked(string(m.settings().Mode),
		item{value: string(reins.Agent), about: "Do the work"},
		item{value: string(reins.Plan), about: "Propose a plan first, and change nothing"},
		item{value: string(reins.Answer), about: "Answer, and change nothing"},
	)...), m.setMode)
}

func (m *model) togglePlan() {
	if m.settings().Mode == reins.Agent {
		m.setMode(string(reins.Plan))
	} else {
		m.setMode(string(reins.Agent))
	}
}
