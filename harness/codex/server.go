package codex

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// A server is a running app-server.
type server struct {
	*wire.RPC
	version string
	// private is set while responses may hold the user's secrets.
	private atomic.Bool
}

// start launches app-server and shakes hands. The host may be nil.
func (s *server) start(ctx context.Context, h driver.Harness, c driver.Command, host driver.Host, handle func(wire.Message)) error {
	process, err := h.Start(ctx, c)
	if err != nil {
		return err
	}
	s.RPC = wire.NewRPC(process, handle)
	go s.Serve(nil, func(line []byte) error {
		if host != nil && !s.private.Load() {
			host.Native(line)
		}
		return s.Dispatch(line)
	})

	var hello struct {
		UserAgent string `json:"userAgent"` // reins/0.177.3 (Debian...
	}
	err = s.Call(ctx, "initialize", table{
		"clientInfo":   table{"name": "reins", "title": "Reins", "version": "1"},
		"capabilities": table{"experimentalApi": true},
	}, &hello)
	if err != nil {
		return err
	}
	product, _, _ := strings.Cut(hello.UserAgent, " (")
	_, s.version, _ = strings.Cut(product, "/")
	return s.Notify("initialized", nil)
}

// settings is the part of the effective config that the driver must not undo.
type settings struct {
	Provider     string `json:"model_provider"`
	Model        string `json:"model"`
	Effort       string `json:"model_reasoning_effort"`
	Summary      string `json:"model_reasoning_summary"`
	Instructions string `json:"developer_instructions"`
	WebSearch    string `json:"web_search"`
	Providers    map[string]struct {
		KeyVariable string `json:"env_key"`
	} `json:"model_providers"`
}

// A layer is one source of config.
type layer struct {
	Name struct {
		Type   string `json:"type"`
		Folder string `json:"dotCodexFolder"`
	} `json:"name"`
	Config   table  `json:"config"`
	Disabled string `json:"disabledReason"`
}

// config reads what holds in dir, with options laid over it.
func (s *server) config(ctx context.Context, dir string, options table) (settings, []layer, error) {
	s.private.Store(true)
	defer s.private.Store(false)
	var read struct {
		Config settings `json:"config"`
		Layers []layer  `json:"layers"`
	}
	params := struct {
		Dir    string `json:"cwd,omitzero"`
		Layers bool   `json:"includeLayers"`
	}{dir, true}
	if err := s.Call(ctx, "config/read", params, &read); err != nil {
		return settings{}, nil, err
	}
	overlay, err := wire.Marshal(options)
	if err == nil {
		err = wire.Unmarshal(overlay, &read.Config)
	}
	return read.Config, read.Layers, err
}

type catalogModel struct {
	ID            string `json:"model"`
	Name          string `json:"displayName"`
	Default       bool   `json:"isDefault"`
	Hidden        bool   `json:"hidden"`
	DefaultEffort string `json:"defaultReasoningEffort"`
	Efforts       []struct {
		Name string `json:"reasoningEffort"`
	} `json:"supportedReasoningEfforts"`
}

func (s *server) catalog(ctx context.Context) (models []catalogModel, err error) {
	err = pages(ctx, s, "model/list", table{"includeHidden": true}, func(m catalogModel) { models = append(models, m) })
	return models, err
}

// pages gives take each entry of a list that comes a page at a time.
func pages[T any](ctx context.Context, s *server, method string, params table, take func(T)) error {
	for {
		var page struct {
			Data []T    `json:"data"`
			Next string `json:"nextCursor"`
		}
		if err := s.Call(ctx, method, params, &page); err != nil {
			return err
		}
		for _, entry := range page.Data {
			take(entry)
		}
		if page.Next == "" {
			return nil
		}
		params["cursor"] = page.Next
	}
}
