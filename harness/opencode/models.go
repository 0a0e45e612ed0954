package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

// A catalog is the models that a server offers in a workspace.
type catalog struct {
	models map[modelRef]model
	// usual is the default.
	usual modelRef
	// stranger is set if that is one of OpenCode's free models, which the user never picked.
	stranger bool
}

type modelRef struct {
	Provider string `json:"providerID"`
	Model    string `json:"modelID"`
}

// String returns OpenCode's PROVIDER/MODEL, or an endpoint's own name for it.
func (r modelRef) String() string {
	return strings.TrimPrefix(r.Provider+"/"+r.Model, endpointProvider+"/")
}

func parseRef(id string) modelRef {
	provider, model, _ := strings.Cut(id, "/")
	return modelRef{provider, model}
}

type model struct {
	Name  string `json:"name"`
	Limit struct {
		Context int64 `json:"context"`
	} `json:"limit"`
	Cost struct {
		Input float64 `json:"input"`
	} `json:"cost"`
	Capabilities struct {
		Input map[string]bool `json:"input"`
	} `json:"capabilities"`
	Variants map[string]struct{} `json:"variants"`
}

// efforts returns the model's variants, the least effort first.
func (m model) efforts() []string {
	order := []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	return slices.SortedFunc(maps.Keys(m.Variants), func(a, b string) int {
		return cmp.Or(slices.Index(order, a)-slices.Index(order, b), strings.Compare(a, b))
	})
}

// readCatalog works out the default as OpenCode does for a new session. Left to
// itself, it would keep an old one on the model of its last turn.
func (s *seat) readCatalog(ctx context.Context) (catalog, error) {
	var offered struct {
		Providers []struct {
			ID     string           `json:"id"`
			Models map[string]model `json:"models"`
		} `json:"providers"`
		Default map[string]string `json:"default"`
	}
	var config struct {
		Model        string `json:"model"`
		DefaultAgent string `json:"default_agent"`
		Agents       map[string]struct {
			Model string `json:"model"`
		} `json:"agent"`
		Providers map[string]struct{} `json:"provider"`
	}
	if err := cmp.Or(s.do(ctx, "GET /config/providers", nil, &offered), s.do(ctx, "GET /config", nil, &config)); err != nil {
		return catalog{}, err
	}
	var used struct {
		Recent []modelRef `json:"recent"`
	}
	_ = vet.ReadJSON(filepath.Join(s.paths.State, "model.json"), &used) // OpenCode too does without

	c := catalog{models: map[modelRef]model{}}
	configured := parseRef(cmp.Or(config.Agents[cmp.Or(config.DefaultAgent, "build")].Model, config.Model))
	candidates := append([]modelRef{configured}, used.Recent...)
	for _, p := range offered.Providers {
		for id, m := range p.Models {
			c.models[modelRef{p.ID, id}] = m
		}
		if _, named := config.Providers[p.ID]; named || len(config.Providers) == 0 {
			candidates = append(candidates, modelRef{p.ID, offered.Default[p.ID]})
		}
	}
	// A model that the user chose is never swapped for another provider's, unless by an endpoint.
	if c.usual = configured; configured.Provider == "" || s.greeting.Endpoint != nil {
		if i := slices.IndexFunc(candidates, c.has); i >= 0 {
			c.usual = candidates[i]
			c.stranger = i > len(used.Recent) && c.usual.Provider == "opencode" && c.models[c.usual].Cost.Input == 0
		}
	}
	return c, nil
}

func (c catalog) has(ref modelRef) bool {
	_, ok := c.models[ref]
	return ok
}

// choose checks a model and an effort, since OpenCode ignores an effort that it lacks.
func (c catalog) choose(id, effort string) (modelRef, error) {
	ref := modelRef{endpointProvider, id}
	if id == "" {
		ref = c.usual
	} else if !c.has(ref) {
		ref = parseRef(id)
	}
	switch efforts := c.models[ref].efforts(); {
	case id == "" && ref.Provider == "":
		return ref, &driver.Error{Err: errors.New("has no default model"), Fix: "Name one with --model, or as `model` in the harness's config."}
	case !c.has(ref):
		return ref, &driver.Error{
			Err: fmt.Errorf("has no model %q", cmp.Or(id, ref.String())),
			Fix: "Name one as PROVIDER/MODEL from `reins models`, or log in to its provider with `opencode auth login`.",
		}
	case effort != "" && !slices.Contains(efforts, effort):
		return ref, &driver.Error{
			Err: fmt.Errorf("has no effort %q for %s, which takes %s", effort, ref, cmp.Or(strings.Join(efforts, ", "), "none")),
			Fix: "Choose another, or leave it out.",
		}
	}
	return ref, nil
}

func (c *conn) Models(context.Context) (models []driver.Model, _ error) {
	offered := c.seat.catalog
	usual, _ := offered.choose(c.cfg.Model, "") // then none is the default
	for ref, m := range offered.models {
		models = append(models, driver.Model{ID: ref.String(), Name: m.Name, Default: ref == usual, Efforts: m.efforts()})
	}
	slices.SortFunc(models, func(a, b driver.Model) int { return strings.Compare(a.ID, b.ID) })
	return models, nil
}
