package opencode

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

const freeModels = "OpenCode's free models"

// Probe starts no server. Without a login OpenCode is ready all the same, on its free models.
func (d *opencode) Probe(ctx context.Context, h driver.Harness) driver.Status {
	status := driver.Status{State: driver.Ready, Auth: "endpoint"}
	version, err := h.Output(ctx, driver.Command{Args: []string{"--version"}})
	if err = cmp.Or(checkPassthrough(h), err); err == nil {
		status.Version = strings.TrimSpace(string(version))
		if h.Endpoint.URL == "" {
			status.Auth, err = auth(ctx, h)
		}
		if status.Anonymous = status.Auth == freeModels; status.Anonymous {
			status.Fix = d.Describe().Login
		}
	}
	if err != nil {
		status = driver.Status{State: driver.Broken, Version: status.Version, Problem: err.Error(), Fix: "reins install opencode"}
		if known, ok := errors.AsType[*driver.Error](err); ok {
			status.Fix = cmp.Or(known.Fix, status.Fix)
		}
	}
	return status
}

func auth(ctx context.Context, h driver.Harness) (string, error) {
	if err := os.MkdirAll(h.DataDir, 0o700); err != nil {
		return "", err
	}
	env := append(withoutUserConfig(h), projectSwitch+"=1", "OPENCODE_DISABLE_MODELS_FETCH=1")
	out, err := h.Output(ctx, driver.Command{Args: []string{"auth", "list"}, Env: env, Dir: h.DataDir})
	sources := credentials(string(out))
	layers, _ := readLayers(userFiles(h)) // a run reports it
	for _, name := range slices.Sorted(maps.Keys(section(merge(flatten(layers), h.Options), "provider"))) {
		if name != endpointProvider {
			sources = append(sources, name+" (config)")
		}
	}
	return cmp.Or(strings.Join(sources, ", "), freeModels), err
}

// credentials reads "opencode auth list", in which an entry is a bullet, a provider
// and, dimmed, its kind of login or its variable.
func credentials(listing string) (sources []string) {
	for line := range strings.Lines(listing) {
		entry, kind, dimmed := strings.Cut(strings.TrimSpace(line), " \x1b[90m")
		_, provider, _ := strings.Cut(entry, "  ")
		if dimmed && provider != "Credentials" {
			kind, _, _ = strings.Cut(kind, "\x1b")
			sources = append(sources, provider+" ("+cmp.Or(map[string]string{"oauth": "login", "api": "stored API key"}[kind], kind)+")")
		}
	}
	return sources
}
