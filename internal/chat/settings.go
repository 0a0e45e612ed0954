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
			if m.adopt(info); t.run != nil {
				t.run.outdated = true
				m.page.warn("The run in progress keeps its settings. Esc stops it.")
			}
			if then != nil {
				then()
			}
		}, nil
	})
}

// adopt takes the session as it is now, which another process may have changed.
func (m *model) adopt(info reins.SessionInfo) {
	t, was, now := m.talk, m.talk.info.Settings, info.Settings
	t.info, t.log.Session = info, m.opts.Reference(info)
	if now.Model != was.Model {
		t.source.Model = ""
	}
	if now.Permission != was.Permission { // the later choice holds
		m.overlay.Permission = ""
	}
	if r := t.run; r != nil { // whose own prompt may have made the change
		r.outdated = r.outdated || now.Permission != was.Permission && now.Permission != r.permission ||
			now.Mode != was.Mode && now.Mode != r.mode && now.Mode != reins.ModeAgent // as an accepted plan leaves it
	}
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
		m.configure(func(s *reins.Settings) { s.Harness = name }, func() {
			m.warm()
			m.cautionPermission()
		})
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
		m.configure(func(*reins.Settings) {}, func() {
			m.overlay.Permission = permission
			m.cautionPermission()
		})
	default:
		m.configure(func(s *reins.Settings) { s.Permission = permission }, func() {
			m.overlay.Permission = ""
			m.cautionPermission()
		})
	}
}

func (m *model) setMode(word string) {
	if word != "" {
		m.configure(func(s *reins.Settings) { s.Mode = reins.Mode(strings.ToLower(word)) }, m.cautionPermission)
		return
	}
	m.pick("Mode", these(marked(string(m.settings().Mode),
		item{value: string(reins.ModeAgent), about: "Do the work"},
		item{value: string(reins.ModePlan), about: "Propose a plan first, and change nothing"},
		item{value: string(reins.ModeAnswer), about: "Answer, and change nothing"},
	)...), m.setMode)
}

func (m *model) setFallback(words string) {
	tell := func() {
		names := m.talk.info.Settings.Fallback
		if names == nil {
			names = m.rt.Defaults().Fallback
		}
		m.page.tell("Fallbacks: " + cmp.Or(strings.Join(names, ", "), "none") + ". Set them with /fallback NAME..., or /fallback none.")
	}
	if words == "" {
		tell()
		return
	}
	names := []string{} // unlike nil, this switches off those of config
	if words != "none" {
		names = strings.Fields(strings.ReplaceAll(words, ",", " "))
	}
	m.configure(func(s *reins.Settings) { s.Fallback = names }, tell)
}

func (m *model) togglePlan() {
	if m.settings().Mode == reins.ModeAgent {
		m.setMode(string(reins.ModePlan))
	} else {
		m.setMode(string(reins.ModeAgent))
	}
}
