package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const chooseModel = "Choose a model with --model; `reins models pi` lists them."

// efforts are Pi's thinking levels.
var efforts = []string{"minimal", "low", "medium", "high", "xhigh", "max", "off"}

// A selection is a turn's model and effort. An empty one is left to Pi.
type selection struct{ model, effort string }

// A naming records which model Pi took a name or a pattern for.
type naming struct{ asked, got string }

type model struct {
	Provider  string `json:"provider"`
	ID        string `json:"id"`
	Name      string `json:"name"`
	Window    int64  `json:"contextWindow"`
	Reasoning bool   `json:"reasoning"`
	// Levels has null for an effort that the model lacks.
	Levels map[string]*string `json:"thinkingLevelMap"`
}

// name is what a person calls m. An endpoint's provider is of our own making.
func (m model) name() string {
	if m.Provider == endpointProvider || m.Provider == "" {
		return m.ID
	}
	return m.Provider + "/" + m.ID
}

func (m model) efforts() []string {
	if !m.Reasoning {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(efforts), func(effort string) bool {
		sent, listed := m.Levels[effort]
		return sent == nil && (listed || effort == "xhigh" || effort == "max")
	})
}

func checkEffort(effort string) error {
	if effort == "" || slices.Contains(efforts, effort) {
		return nil
	}
	return &driver.Error{
		Code: event.CodeUnsupported,
		Err:  fmt.Errorf("has no effort %q", effort),
		Fix:  "Choose one of " + strings.Join(efforts, ", ") + ".",
	}
}

// Models implements [driver.ModelLister].
func (c *conn) Models(ctx context.Context) ([]driver.Model, error) {
	models, err := c.available(ctx)
	if err != nil {
		return nil, err
	}
	if len(models) == 0 && !c.onEndpoint() {
		return nil, driver.Errorf(event.CodeNeedsLogin, "is logged in to no provider")
	}
	current := c.state.Model.name()
	if c.onEndpoint() {
		current = c.cfg.Model
	}
	listed := make([]driver.Model, len(models))
	for i, m := range models {
		listed[i] = driver.Model{ID: m.name(), Name: m.Name, Default: m.name() == current, Efforts: m.efforts()}
	}
	return listed, nil
}

func (c *conn) available(ctx context.Context) (_ []model, err error) {
	var reply struct {
		Models []model `json:"models"`
	}
	if c.onEndpoint() {
		err = c.rpc.control(ctx, "served", nil, &reply.Models)
	} else {
		err = c.rpc.call(ctx, "get_available_models", nil, &reply)
	}
	return reply.Models, err
}

// choose applies the wanted model and effort, if Pi's state is not so already.
func (c *conn) choose(ctx context.Context) error {
	want := c.wanted
	if err := checkEffort(want.effort); err != nil {
		return err
	}
	if c.named != (naming{want.model, c.state.Model.name()}) && (want.model != "" || c.onEndpoint()) {
		if err := c.setModel(ctx, want); err != nil {
			return err
		}
		if err := c.refresh(ctx); err != nil {
			return err
		}
		c.named = naming{want.model, c.state.Model.name()}
	}
	if want.effort != "" && want.effort != c.state.Effort {
		if err := c.setEffort(ctx, want.effort); err != nil {
			return err
		}
	}
	if c.onEndpoint() {
		return nil
	}
	var payer auth
	err := c.rpc.control(ctx, "auth", nil, &payer)
	c.subscribed = payer.Subscription
	return err
}

func (c *conn) setModel(ctx context.Context, want selection) error {
	if c.onEndpoint() {
		id, err := c.servedModel(ctx, want.model)
		if err != nil {
			return err
		}
		return c.rpc.control(ctx, "serve", object{"id": id, "reasons": want.effort != ""}, nil)
	}
	models, err := c.available(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(models, func(m model) bool { return m.name() == want.model }); i >= 0 {
		return c.rpc.call(ctx, "set_model", object{"provider": models[i].Provider, "modelId": models[i].ID}, nil)
	}
	return c.restart(ctx, want.model) // Pi takes a pattern only as an argument
}

// servedModel returns the model that was named, or else the endpoint's only one.
func (c *conn) servedModel(ctx context.Context, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	models, err := c.available(ctx)
	if err == nil && len(models) == 1 {
		return models[0].ID, nil
	}
	return "", cmp.Or[error](ctx.Err(), &driver.Error{
		Code: event.CodeUnsupported,
		Err:  errors.New("has no default model for an endpoint"),
		Fix:  "Name one with --model, or as the harness's `model` in config.",
	})
}

// setEffort tells the person, once, if Pi takes another, as it does without a word.
func (c *conn) setEffort(ctx context.Context, effort string) error {
	if err := c.rpc.call(ctx, "set_thinking_level", object{"level": effort}, nil); err != nil {
		return err
	}
	err := c.refresh(ctx)
	if err == nil && c.state.Effort != effort && c.clamped != c.wanted {
		c.clamped = c.wanted
		c.cfg.Host.Notify(event.Notice{
			Topic: "harness",
			Text:  fmt.Sprintf("%s has no effort %q, so Pi uses %q.", c.state.Model.name(), effort, c.state.Effort),
		})
	}
	return err
}
