package claude

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// authStatus is what "claude auth status" prints.
type authStatus struct {
	LoggedIn  bool   `json:"loggedIn"`
	Method    string `json:"authMethod"`
	Provider  string `json:"apiProvider"`
	KeySource string `json:"apiKeySource"`
}

func (claude) Probe(ctx context.Context, h driver.Harness) driver.Status {
	status := driver.Status{State: driver.Broken, Fix: "reins install claude"}
	out, err := h.Output(ctx, driver.Command{Args: []string{"--version"}})
	if err != nil {
		status.Problem = fmt.Sprintf("claude --version: %v", err)
		return status
	}
	status.Version, _, _ = strings.Cut(strings.TrimSpace(string(out)), " ")
	if h.Endpoint.URL != "" {
		return driver.Status{State: driver.Ready, Version: status.Version, Auth: "endpoint"}
	}

	// The folder that we happen to be in may hold an untrusted project.
	out, exit := h.Output(ctx, driver.Command{Args: []string{"--setting-sources=user", "auth", "status"}})
	var auth authStatus
	switch err := wire.Unmarshal(out, &auth); {
	case err != nil:
		status.Problem = fmt.Sprintf("claude auth status: %v", cmp.Or(exit, err))
	case !auth.LoggedIn:
		status.State, status.Problem, status.Fix = driver.NeedsLogin, "not logged in", loginCommand
	default:
		status.State, status.Auth, status.Fix = driver.Ready, auth.payer(), ""
	}
	return status
}

// payer names what a turn would be billed to. A key outranks a subscription.
func (a authStatus) payer() string {
	switch {
	case a.Method == "third_party":
		return a.Provider
	case a.KeySource != "":
		return a.KeySource
	case a.Method == "claude.ai":
		return "subscription"
	}
	return a.Method
}
