package claude

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A selection is a model and an effort, each empty for the default.
type selection struct{ model, effort string }

// Models implements [driver.ModelLister].
func (c *conn) Models(context.Context) ([]driver.Model, error) {
	var models []driver.Model
	for _, m := range c.greeting.Models {
		models = append(models, driver.Model{ID: m.Value, Name: m.Name, Default: m.Value == "default", Efforts: m.Efforts})
	}
	return models, nil
}

// choose makes want hold for the next turn. Unlike "set_model", a setting costs
// no model request to check a name that Claude Code does not know.
func (c *conn) choose(ctx context.Context, want selection) error {
	if c.selected != nil && *c.selected == want {
		return nil
	}
	if err := checkEffort(want.effort); err != nil {
		return err
	}
	settings, err := c.defaults(ctx)
	if err != nil {
		return err
	}
	if want.model != "" {
		settings["model"] = want.model
	}
	if want.effort != "" {
		settings["effortLevel"] = want.effort
	}
	c.selected = nil
	if err := c.control.call(ctx, object{"subtype": "apply_flag_settings", "settings": settings}, nil); err != nil {
		return err
	}
	c.selected = &want
	return nil
}

// defaults returns the model and effort that a fresh start would have. Merely
// clearing a choice would skip over the user's own.
func (c *conn) defaults(ctx context.Context) (object, error) {
	var loaded struct {
		Sources []struct {
			Source   string `json:"source"`
			Settings object `json:"settings"`
		} `json:"sources"` // lowest rank first
	}
	if err := c.control.call(ctx, object{"subtype": "get_settings"}, &loaded); err != nil {
		return nil, err
	}
	defaults := object{"model": nil, "effortLevel": nil}
	for _, s := range loaded.Sources {
		for key := range defaults {
			if value, ok := s.Settings[key]; ok && s.Source != "flagSettings" {
				defaults[key] = value
			}
		}
	}
	if model := c.cfg.Harness.Getenv("ANTHROPIC_MODEL"); model != "" {
		defaults["model"] = model
	}
	return defaults, nil
}

// checkEffort refuses what Claude Code would silently ignore.
func checkEffort(effort string) error {
	known := []string{"low", "medium", "high", "xhigh", "max"}
	if effort == "" || slices.Contains(known, effort) {
		return nil
	}
	return &driver.Error{
		Code: event.CodeUnsupported,
		Err:  fmt.Errorf("has no effort %q", effort),
		Fix:  "Use one of: " + strings.Join(known, ", ") + ".",
	}
}
