package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const (
	defaultProvider = "openai"

	planSwitch     = "tools.update_plan.enabled"
	questionSwitch = "tools.experimental_request_user_input.enabled"
)

// A conn is one thread in an app-server of its own.
type conn struct {
	cfg    driver.Config
	levers levers
	server server
	hub    hub
	*router

	instructions string
	schema       json.RawMessage
	// defaults hold for a turn that names no model or effort.
	defaults settings
	// model and effort are the thread's, which keeps those of its last turn.
	model, effort string

	sandboxNotice sync.Once
	// pending has a [context.CancelFunc] for each request of Codex's, by its id.
	pending sync.Map
}

func (c *conn) Instruct(text string) { c.instructions = text }

func (c *conn) InstructionFiles() []string {
	if projectOf(c.cfg).distrusted(c.cfg) {
		return nil // Codex reads no instructions from a project that it distrusts
	}
	return []string{"AGENTS.md"}
}

func (c *conn) Shape(schema json.RawMessage) bool {
	if !strict(schema) {
		return false
	}
	c.schema = schema
	return true
}

func (c *conn) Open(ctx context.Context, id string) error {
	if id == "" {
		return c.open(ctx, "thread/start", "")
	}
	return c.open(ctx, "thread/resume", id)
}

func (c *conn) Fork(ctx context.Context, id string) error { return c.open(ctx, "thread/fork", id) }

func (c *conn) open(ctx context.Context, method, id string) error {
	options, err := optionsOf(c.cfg.Harness)
	if err != nil {
		return err
	}
	if err := c.launch(ctx); err != nil {
		return err
	}
	config, err := c.threadConfig(ctx, options)
	if err != nil {
		return err
	}
	params := struct {
		access
		Thread       string   `json:"threadId,omitzero"`
		ExcludeTurns bool     `json:"excludeTurns,omitzero"`
		Dir          string   `json:"cwd"`
		Roots        []string `json:"runtimeWorkspaceRoots"`
		Provider     string   `json:"modelProvider"`
		Model        string   `json:"model,omitzero"`
		Instructions string   `json:"developerInstructions,omitzero"`
		Config       table    `json:"config"`
	}{
		access: c.levers.opening, Thread: id, ExcludeTurns: id != "",
		Dir: c.cfg.Dir, Roots: append([]string{c.cfg.Dir}, c.cfg.Policy.Dirs...),
		// Naming a provider keeps a resumed thread from going back to its old one.
		Provider: cmp.Or(c.defaults.Provider, defaultProvider), Model: c.cfg.Model,
		// These replace the user's.
		Instructions: strings.TrimSpace(c.defaults.Instructions + "\n\n" + c.instructions),
		Config:       config,
	}
	var opened struct {
		Thread struct {
			ID string `json:"id"`
		} `json:"thread"`
		Model  string `json:"model"`
		Effort string `json:"reasoningEffort"`
	}
	if err := c.server.Call(ctx, method, params, &opened); err != nil {
		return openError(err)
	}
	c.model, c.effort = opened.Model, opened.Effort
	if c.cfg.Model == "" {
		c.defaults.Model = opened.Model
	}
	c.bind(opened.Thread.ID, c.hub.Name)
	c.cfg.Host.Identify(opened.Thread.ID)
	c.offerCommands()
	return nil
}

func (c *conn) launch(ctx context.Context) error {
	p := projectOf(c.cfg)
	launch, err := command(c.cfg.Harness, append(gateOverrides(), p.overrides()...)...)
	if err != nil {
		return err
	}
	launch.Dir = c.cfg.Dir
	if c.cfg.NoUserConfig {
		home, err := bareHome(c.cfg.Harness)
		if err != nil {
			return err
		}
		launch.Env = append(launch.Env, "CODEX_HOME="+home)
	}
	if p.off != "" {
		c.cfg.Host.Notify(event.Notice{Topic: "untrusted", Text: fmt.Sprintf(
			"This project's Codex config is off, because %s could start a program. Run `reins trust` to allow it.", p.off)})
	}
	return c.server.start(ctx, c.cfg.Harness, launch, c.cfg.Host, c.handle)
}

// threadConfig checks what Codex has loaded, and returns the overrides for the
// thread. They travel over stdin, so they may hold secrets.
func (c *conn) threadConfig(ctx context.Context, options table) (table, error) {
	h := c.cfg.Harness
	defaults, layers, err := c.server.config(ctx, c.cfg.Dir, options)
	if err != nil {
		return nil, err
	}
	c.defaults = defaults
	if _, err := c.server.auth(ctx, h, defaults); err != nil {
		return nil, err
	}
	hooks, err := c.hookState(ctx, layers)
	if err != nil {
		return nil, err
	}
	gate, err := serveGate(c.cfg.Scope, c.check)
	if err != nil {
		return nil, err
	}

	config := table{
		"model_reasoning_summary": cmp.Or(defaults.Summary, "auto"),
		planSwitch:                true,
	}
	maps.Copy(config, options)
	maps.Copy(config, c.levers.config)
	config[questionSwitch] = false
	config["features.goals"] = false // begins turns that no run asked for, even on resume
	config["hooks.state"] = hooks
	servers := takeServers(config, layers)
	if c.hub.Name != "" {
		c.hub = c.hub.apart(servers)
		c.hub.join(servers, layers)
		maps.Copy(config, c.hub.natives())
	}
	servers[gateServer] = gate
	config[serversKey] = servers
	if h.Endpoint.URL != "" {
		// Always a token, so that the user's login can never stand in for one.
		config["model_providers."+provider+".experimental_bearer_token"] = cmp.Or(h.Endpoint.APIKey, "none")
		c.defaults.Provider = provider
	}
	if defaults.WebSearch != "disabled" && config["web_search"] != "disabled" {
		return config, c.cfg.Host.Disclose(webSearchLeak())
	}
	return config, nil
}

func (c *conn) Inject(ctx context.Context, history []driver.Message) error {
	items := make([]table, len(history))
	for i, m := range history {
		role, part := "user", "input_text"
		if m.Assistant {
			role, part = "assistant", "output_text"
		}
		items[i] = table{"type": "message", "role": role, "content": []table{{"type": part, "text": m.Text}}}
	}
	return c.server.Call(ctx, "thread/inject_items", table{"threadId": c.thread, "items": items}, nil)
}

func (c *conn) Models(ctx context.Context) ([]driver.Model, error) {
	catalog, err := c.server.catalog(ctx)
	var models []driver.Model
	for _, m := range catalog {
		if m.Hidden {
			continue
		}
		model := driver.Model{ID: m.ID, Name: m.Name, Default: m.ID == c.defaults.Model || m.Default && c.defaults.Model == ""}
		for _, effort := range m.Efforts {
			model.Efforts = append(model.Efforts, effort.Name)
		}
		models = append(models, model)
	}
	return models, err
}

// configure sets the thread up for its next turn. Codex cannot be told to go
// back to a default, so the defaults are looked up and named.
func (c *conn) configure(ctx context.Context, model, effort string) error {
	model, effort = cmp.Or(model, c.defaults.Model), cmp.Or(effort, c.defaults.Effort)
	if model == "" || effort == "" && c.effort != "" {
		catalog, err := c.server.catalog(ctx)
		if err != nil {
			return err
		}
		wanted := func(m catalogModel) bool { return m.ID == model || model == "" && m.Default }
		if i := slices.IndexFunc(catalog, wanted); i >= 0 {
			model, effort = catalog[i].ID, cmp.Or(effort, catalog[i].DefaultEffort)
		}
	}
	err := c.server.Call(ctx, "thread/settings/update", struct {
		access
		Thread string `json:"threadId"`
		Model  string `json:"model,omitzero"`
		Effort string `json:"effort,omitzero"`
	}{c.levers.turn, c.thread, model, effort}, nil)
	if err == nil {
		c.model, c.effort = cmp.Or(model, c.model), cmp.Or(effort, c.effort)
	}
	return err
}
