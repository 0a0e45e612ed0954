package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
	"github.com/reins/reins/internal/workspace"
)

// A launch is one start of Pi with our extension.
type launch struct {
	driver.Command
	setup  setup
	handle func(*rpc, *message)
}

// start returns once Pi has shown that it runs the extension, with its slash
// commands.
func (l launch) start(ctx context.Context, cfg driver.Config) (_ *rpc, _ commands, err error) {
	gate, err := installExtension(cfg.Harness.DataDir)
	if err != nil {
		return nil, nil, fmt.Errorf("writing its extension: %w", err)
	}
	setupFile, err := l.setup.write(cfg)
	if err != nil {
		return nil, nil, fmt.Errorf("writing its setup: %w", err)
	}
	defer os.Remove(setupFile) // before any command could read it

	l.Args = append([]string{"--mode", "rpc", "--extension", gate}, l.Args...)
	l.Env = append(l.Env, setupVariable+"="+setupFile)
	process, err := cfg.Harness.Start(ctx, l.Command)
	if err != nil {
		return nil, nil, err
	}
	r := &rpc{Stream: wire.NewStream(process), process: process}
	go r.serve(cfg.Host, l.handle)

	var reply struct {
		Commands commands `json:"commands"`
	}
	if err := r.call(ctx, "get_commands", nil, &reply); err != nil {
		return nil, nil, startFailure(err)
	}
	if !reply.Commands.has(controlCommand) {
		return nil, nil, &driver.Error{
			Code: event.CodeUnsupported,
			Err:  errors.New("did not load the extension by which Reins decides permissions"),
			Fix:  "Update to " + testedVersion + " or later: run pi update.",
		}
	}
	return r, reply.Commands, nil
}

// startFailure tells a refusal to start, which another try would only repeat,
// from a crash.
func startFailure(err error) error {
	exit, ok := errors.AsType[*driver.ExitError](err)
	if !ok || exit.Status != 1 {
		return err
	}
	for line := range strings.Lines(exit.Stderr) {
		cause, refused := strings.CutPrefix(strings.TrimSpace(line), "Error: ")
		switch {
		case strings.HasPrefix(line, "No models available"):
			return classify(line)
		case refused && strings.HasPrefix(cause, "Failed to load extension"):
			fix := "Mend that extension, or pass --no-user-config. Reins's own needs Pi " + testedVersion + " or later."
			return &driver.Error{Code: event.CodeError, Err: errors.New(cause), Fix: fix}
		case refused && strings.HasPrefix(cause, "Unknown option"):
			return &driver.Error{Code: event.CodeUnsupported, Err: errors.New(cause), Fix: "Check the harness's args in config, and Pi's version."}
		case refused && strings.HasPrefix(cause, "Model "):
			return &driver.Error{Code: event.CodeError, Err: errors.New(cause), Fix: chooseModel}
		}
	}
	return err
}

// arguments are all but those that select the session.
func (c *conn) arguments(model string) []string {
	args := []string{"--no-approve"}
	if c.cfg.Trusted {
		args[0] = "--approve"
	}
	if c.cfg.NoUserConfig {
		args = append(args, "--no-extensions", "--no-skills", "--no-prompt-templates")
	}
	if c.onEndpoint() {
		// Naming a model keeps Pi from ever falling back to the user's account.
		args = append(args, "--offline", "--model", endpointProvider+"/unset")
	} else if model != "" {
		args = append(args, "--model", model)
	}
	return append(args, passOn(c.cfg.Harness.Args, c.ownTools(), c.hub.replacedTools())...)
}

func (c *conn) onEndpoint() bool { return c.cfg.Harness.Endpoint.URL != "" }

// ownTools returns Pi's names for the tools that Reins serves.
func (c *conn) ownTools() []string {
	if c.schema != nil {
		return append(c.hub.tools(), answerTool)
	}
	return c.hub.tools()
}

func (c *conn) setup() setup {
	h := c.cfg.Harness
	s := setup{Instructions: c.instructions, Schema: c.schema, OwnTools: c.ownTools(), Root: workspace.Root(c.cfg.Dir)}
	if s.Withhold, s.Lend = levers(c.cfg.Policy.Permission); c.schema != nil {
		s.Lend = append(s.Lend, answerTool)
	}
	if c.onEndpoint() {
		s.Endpoint = object{"url": h.Endpoint.URL, "key": cmp.Or(h.Endpoint.APIKey, "none"), "options": h.Options}
	}
	if c.hub.on() {
		s.Hub, s.NoUserServers = object{"name": c.hub.Name, "url": c.hub.URL, "token": c.hub.Token}, c.cfg.NoUserConfig
		if !c.hub.KeepNative {
			s.HubSkillDirs = append(pi{}.SkillDirs(h), sharedSkillDir)
		}
	}
	return s
}

// levers returns the tools that a mode would only ever deny, and those that make
// up for them. This spares the model its attempts; it is the gate that holds.
func levers(mode driver.Permission) (withhold, lend []string) {
	shells, searches := []string{"bash", "powershell"}, []string{"grep", "find", "ls"}
	switch mode {
	case driver.NoShell:
		return shells, searches
	case driver.ReadOnly:
		return append(shells, "edit", "write"), searches
	}
	return nil, nil
}
