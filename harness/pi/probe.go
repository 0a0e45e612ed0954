package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// auth is what would pay for the selected model.
type auth struct {
	Configured   bool   `json:"configured"`
	Provider     string `json:"provider"`
	Subscription bool   `json:"subscription"`
	// Label names the variable that holds the key, if one does.
	Label string `json:"label"`
}

func (a auth) String() string {
	if a.Subscription {
		return a.Provider + " subscription"
	}
	return cmp.Or(a.Label, a.Provider+" key")
}

func (pi) Probe(ctx context.Context, h driver.Harness) driver.Status {
	out, err := h.Output(ctx, driver.Command{Args: []string{"--version"}})
	if err != nil {
		return driver.Status{State: driver.Broken, Problem: fmt.Sprintf("pi --version: %v", err), Fix: "reins install pi"}
	}
	status := driver.Status{State: driver.Ready, Version: strings.TrimSpace(string(out))}
	if h.Endpoint.URL != "" {
		status.Auth = "endpoint"
		return status
	}
	payer, err := askAuth(ctx, h)
	refusal, _ := errors.AsType[*driver.Error](err)
	switch {
	case payer.Configured:
		status.Auth = payer.String()
	case err == nil, refusal != nil && refusal.Code == event.CodeNeedsLogin:
		status.State, status.Problem, status.Fix = driver.NeedsLogin, "not logged in to any provider", loginCommand
	default:
		status.State, status.Problem = driver.Broken, err.Error()
	}
	return status
}

// askAuth starts Pi, which alone knows its default model, in a folder that is no project.
func askAuth(ctx context.Context, h driver.Harness) (payer auth, err error) {
	cfg := driver.Config{Harness: h, Scope: new(driver.Scope)}
	defer cfg.Scope.Close(ctx)
	r, _, err := launch{
		Command: driver.Command{Args: []string{"--no-session", "--no-approve", "--no-mcp", "--offline"}, Dir: h.DataDir},
		handle: func(r *rpc, m *message) {
			if isDialog(m) {
				go r.answer(m, dismissal())
			}
		},
	}.start(ctx, cfg)
	if err != nil {
		return auth{}, err
	}
	err = r.control(ctx, "auth", nil, &payer)
	return payer, cmp.Or(err, r.stop(ctx))
}
