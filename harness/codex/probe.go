package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func (codex) Probe(ctx context.Context, h driver.Harness) driver.Status {
	var s server
	auth, err := probe(ctx, &s, h)
	if err == nil {
		return driver.Status{State: driver.Ready, Version: s.version, Auth: auth}
	}
	status := driver.Status{State: driver.Broken, Version: s.version, Problem: err.Error(), Fix: "codex doctor"}
	if known, ok := errors.AsType[*driver.Error](err); ok {
		status.Fix = cmp.Or(known.Fix, status.Fix)
		if known.Code == event.CodeNeedsLogin {
			status.State, status.Fix = driver.NeedsLogin, cmp.Or(known.Fix, loginCommand)
		}
	}
	return status
}

func probe(ctx context.Context, s *server, h driver.Harness) (auth string, err error) {
	options, err := optionsOf(h)
	if err != nil {
		return "", err
	}
	launch, err := command(h)
	if err != nil {
		return "", err
	}
	if err := s.start(ctx, h, launch, nil, func(wire.Message) {}); err != nil {
		return "", err
	}
	config, _, err := s.config(ctx, "", options)
	if err != nil {
		return "", err
	}
	return s.auth(ctx, h, config)
}

// auth names what would pay for a turn. Codex itself would send the turn with
// no login, and retry it.
func (s *server) auth(ctx context.Context, h driver.Harness, config settings) (string, error) {
	if h.Endpoint.URL != "" {
		return "endpoint", nil
	}
	if key := config.Providers[config.Provider].KeyVariable; key != "" {
		if h.Getenv(key) == "" {
			return "", &driver.Error{
				Code: event.CodeNeedsLogin,
				Err:  fmt.Errorf("provider %q takes its key from %s, which is not set", config.Provider, key),
				Fix:  fmt.Sprintf("Set %s.", key),
			}
		}
		return key, nil
	}
	var read struct {
		Account struct {
			Type string `json:"type"`
		} `json:"account"`
		Required bool `json:"requiresOpenaiAuth"`
	}
	if err := s.Call(ctx, "account/read", table{}, &read); err != nil {
		return "", err
	}
	// Options reach the thread alone, so the account knows nothing of them.
	byOption := h.Options["model_provider"] != nil && config.Provider != defaultProvider
	switch {
	case byOption, !read.Required:
		return "provider " + config.Provider, nil
	case read.Account.Type == "":
		return "", driver.Errorf(event.CodeNeedsLogin, "not logged in")
	case read.Account.Type == "chatgpt":
		return "subscription", nil
	}
	return "stored API key", nil
}
