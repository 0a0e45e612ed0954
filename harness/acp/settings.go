package acp

import (
	"cmp"
	"slices"
	"sync"
)

// The categories of config option that Reins knows.
const (
	modelSetting  = "model"
	effortSetting = "thought_level"
	modeSetting   = "mode"
)

// A setting is a config option, or a model or mode offered in the older way.
type setting struct {
	configOption
	// initial is the value to go back to when a turn names none.
	initial any
	// older is set if session/set_model or session/set_mode changes it.
	older bool
}

// settings tracks what the session is set to. The agent can change it at any time.
type settings struct {
	mu  sync.Mutex
	all []setting
}

func (s *settings) open(session sessionResponse, defaultModel string) {
	s.report(session.Options)
	if m := session.Models; m != nil {
		option := configOption{ID: modelSetting, Category: modelSetting, Current: m.Current}
		for _, model := range m.Available {
			option.Choices = append(option.Choices, choice{Value: model.ID, Name: model.Name})
		}
		s.addOlder(option, cmp.Or(defaultModel, m.Current))
	}
	if m := session.Modes; m != nil {
		option := configOption{ID: modeSetting, Category: modeSetting, Current: m.Current}
		for _, mode := range m.Available {
			option.Choices = append(option.Choices, choice{Value: mode.ID})
		}
		s.addOlder(option, m.Current)
	}
}

func (s *settings) addOlder(option configOption, initial string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index(option.ID) < 0 {
		s.all = append(s.all, setting{option, initial, true})
	}
}

// report takes the agent's list of config options, which is always whole.
func (s *settings) report(options []configOption) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []setting
	for _, option := range options {
		initial := option.Current
		if i := s.index(option.ID); i >= 0 {
			initial = s.all[i].initial
		}
		all = append(all, setting{configOption: option, initial: initial})
	}
	s.all = slices.Concat(all, slices.DeleteFunc(s.all, func(s setting) bool { return !s.older }))
}

func (s *settings) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = nil
}

func (s *settings) record(name string, value any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(name); i >= 0 {
		s.all[i].Current = value
	}
}

func (s *settings) find(name string) (setting, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(name); i >= 0 {
		return s.all[i], true
	}
	return setting{}, false
}

func (s *settings) ids() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for _, setting := range s.all {
		ids = append(ids, setting.ID)
	}
	return ids
}

func (s *settings) index(idOrCategory string) int {
	if i := slices.IndexFunc(s.all, func(s setting) bool { return s.ID == idOrCategory }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.all, func(s setting) bool { return s.Category == idOrCategory })
}

// choices returns the values on offer, without their groups.
func (s setting) choices() []choice {
	var flat []choice
	for _, c := range s.Choices {
		if c.Group == nil {
			flat = append(flat, c)
		}
		flat = append(flat, c.Group...)
	}
	return flat
}

func (s setting) values() []string {
	var values []string
	for _, c := range s.choices() {
		values = append(values, c.Value)
	}
	return values
}
