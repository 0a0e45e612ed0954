package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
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
	s.all = append(all, slices.DeleteFunc(s.all, func(s setting) bool { return !s.older })...)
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

// configure brings the session to the turn's model and effort and the
// harness's options, and back to the mode that it started in.
func (c *conn) configure(ctx context.Context, t *driver.Turn) error {
	wanted := map[string]any{}
	for name, value := range c.launch.options {
		if s, ok := c.settings.find(name); ok && slices.Contains([]string{modelSetting, effortSetting, modeSetting}, s.Category) {
			name = s.Category
		}
		wanted[name] = value
	}
	if t.Model != "" {
		wanted[modelSetting] = t.Model
	}
	if t.Effort != "" {
		wanted[effortSetting] = t.Effort
	}
	// The model goes first, as it decides what else is on offer.
	for _, name := range []string{modelSetting, effortSetting, modeSetting} {
		if err := c.set(ctx, name, wanted[name]); err != nil {
			return err
		}
		delete(wanted, name)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if err := c.set(ctx, name, wanted[name]); err != nil {
			return err
		}
	}
	if s, ok := c.settings.find(modelSetting); ok {
		if id, _ := s.Current.(string); id != "" {
			t.Sink.Model(id)
		}
	}
	return nil
}

// set changes one setting. A nil value stands for the initial one.
func (c *conn) set(ctx context.Context, name string, value any) error {
	s, ok := c.settings.find(name)
	switch {
	case !ok && value == nil:
		return nil
	case !ok:
		return notOffered(fmt.Errorf("has no setting %q to set to %v", name, value), c.settings.ids())
	case value == nil:
		value = s.initial
		if text, ok := value.(string); ok && !s.older && !slices.Contains(s.values(), text) {
			return nil // another model took it off the list
		}
	}
	_, isBool := s.initial.(bool)
	if isBool != (value == true || value == false) {
		return notOffered(fmt.Errorf("cannot set %s to %v", name, value), s.values())
	}
	if !isBool {
		value = fmt.Sprint(value)
	}
	if value == s.Current {
		return nil
	}

	method, params := "session/set_config_option", object{"configId": s.ID, "value": value}
	switch {
	case s.older:
		method, params = "session/set_"+s.ID, object{s.ID + "Id": value}
	case isBool:
		params["type"] = "boolean"
	}
	params["sessionId"] = c.sessionID
	var reply sessionResponse
	if err := c.call(ctx, method, params, &reply); err != nil {
		if r, ok := errors.AsType[*refusal](err); ok && r.code == event.CodeError {
			return notOffered(fmt.Errorf("cannot set %s to %v: %w", name, value, r), s.values())
		}
		c.settings.record(s.ID, nil) // it may have changed or not
		return err
	}
	c.settings.record(s.ID, value)
	if reply.Options != nil {
		c.settings.report(reply.Options)
	}
	return nil
}

func notOffered(cause error, offered []string) error {
	fix := "Leave it unset."
	if len(offered) > 0 {
		fix = "Leave it unset, or choose from: " + strings.Join(offered, ", ") + "."
	}
	return &driver.Error{Code: event.CodeUnsupported, Err: cause, Fix: fix}
}

func (c *conn) Models(context.Context) ([]driver.Model, error) {
	model, _ := c.settings.find(modelSetting)
	effort, _ := c.settings.find(effortSetting)
	var models []driver.Model
	for _, choice := range model.choices() {
		m := driver.Model{ID: choice.Value, Name: choice.Name, Default: choice.Value == model.initial}
		if choice.Value == model.Current { // the others' efforts are unknown
			m.Efforts = effort.values()
		}
		models = append(models, m)
	}
	return models, nil
}
