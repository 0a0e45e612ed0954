package acp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// configure brings the session to the turn's model and effort and the
// harness's options, and back to the mode that it started in.
func (c *conn) configure(ctx context.Context, t *driver.Turn) error {
	effortAtLaunch := c.profile.efforts != nil
	if !c.opened || effortAtLaunch && t.Effort != c.cfg.Effort || c.launch.oneModel && t.Model != c.cfg.Model {
		if err := c.relaunch(ctx, t); err != nil {
			return err
		}
	}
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
	if t.Effort != "" && !effortAtLaunch {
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
	case !ok && name == modelSetting:
		return notOffered(errors.New("offers no choice of model"), nil)
	case !ok && name == effortSetting:
		return notOffered(errors.New("offers no choice of effort"), nil)
	case !ok:
		return notOffered(fmt.Errorf("has no option %q", name), c.settings.ids())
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

func (p *profile) checkEffort(effort string) error {
	if effort == "" || p.efforts == nil || slices.Contains(p.efforts, effort) {
		return nil
	}
	return notOffered(fmt.Errorf("has no effort %q", effort), p.efforts)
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
		if m.Efforts = c.profile.efforts; m.Efforts == nil && choice.Value == model.Current { // the others' efforts are unknown
			m.Efforts = effort.values()
		}
		models = append(models, m)
	}
	return models, nil
}
