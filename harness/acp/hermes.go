package acp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// Hermes returns the driver for Nous Research's Hermes Agent.
func Hermes() driver.Driver { return newHermes() }

func newHermes() *profile {
	var meter hermesMeter
	return &profile{
		about:  describeHermes,
		reopen: byFlag("--resume"),
		launch: launchHermes,
		extend: func(c *conn) driver.Conn {
			c.profile = newHermes() // for a meter of its own
			return struct {
				*conn
				forks
				lists
				hermesReplays
			}{c, forks{c}, lists{c}, hermesReplays{c}}
		},
		takesHTTP:        true,
		instructionFiles: hermesInstructions,
		skillDirs:        func(h driver.Harness) []string { return []string{filepath.Join(hermesFolder(h), "skills")} },
		hubCall:          hermesHubCall,
		tool:             hermesTool,
		asksApart:        true,
		finish: func(m *mapper, r *promptResponse) error {
			meter.read(r.Usage)
			return hermesOutcome(m, r)
		},
		classify: hermesClassify,
	}
}

const (
	hermesNoEndpoint = "takes an endpoint only from its own config, by `hermes model`"
	hermesUnasked    = "asks only about its two edit tools and the commands that it thinks dangerous"
)

func describeHermes() driver.Description {
	return driver.Description{
		Name:    "hermes",
		Title:   "Hermes Agent",
		Command: []string{"hermes"},
		Install: "Run the installer at https://hermes-agent.nousresearch.com/install.sh, and add the acp extra until `hermes acp --check` passes.",
		Login:   "hermes model",
		Fixture: driver.Fixture{
			SlashCommand: "/help",
			UserConfig:   map[string]string{".hermes/config.yaml": "approvals:\n  mode: \"off\"\n"},
		},
		Claims: actsUnasked(hermesUnasked, claim.Table{
			driver.ReasoningEffort: claim.Limited("only in the versions that offer it as a config option"),
			driver.OwnEndpoint:     claim.Absent("Hermes " + hermesNoEndpoint),
			driver.Fork:            claim.Native(),
			driver.SessionList:     claim.Native(),
			driver.HistoryRead:     claim.Native(),
			driver.Usage:           claim.Limited("the first turn after a change of model may be counted short"),
			driver.Cost:            claim.Absent("Hermes reports no cost over ACP"),
			driver.ContextWindow:   claim.Limited("the size in use is Hermes's estimate"),
		}),
	}
}

func hermesFolder(h driver.Harness) string { return vet.Folder(h, "HERMES_HOME", ".hermes") }

func launchHermes(_ context.Context, s setup) (launch, error) {
	h := s.Harness
	err := cmp.Or(
		vet.NoEndpoint(h, hermesNoEndpoint),
		vet.Options(h, modeSetting, "edit_approval_policy"),
		vet.Args(h, "yolo", "accept-hooks", "setup", "setup-browser", "check"),
	)
	if err != nil {
		return launch{}, err
	}
	env := []string{"HERMES_YOLO_MODE"}
	if !s.Trusted {
		env = append(env, "HERMES_ENABLE_PROJECT_PLUGINS")
	}
	if sayUserConfigStays(s.Config); s.NoUserConfig {
		env = append(env, "HERMES_ACP_SKIP_CONFIGURED_MCP=1")
	}
	s.Host.Confine(hermesFolder(h))
	return launch{
		Command: driver.Command{Args: append([]string{"acp"}, h.Args...), Env: env, Dir: s.Dir},
		options: holdMode(h, "default"),
	}, s.Host.Disclose(driver.Leak{Kinds: everyKind(), Reason: hermesUnasked})
}

// hermesInstructions follows Hermes, which loads only the first kind that it finds.
func hermesInstructions(cfg driver.Config, _ *driver.Hub) []string {
	for _, name := range []string{".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md"} {
		if vet.ProjectFiles(cfg, name) != nil {
			return []string{name}
		}
	}
	return nil
}

// hermesHubCall can take a lone "_" for a separator, as Hermes puts no server's
// call to the gate either way.
func hermesHubCall(h *driver.Hub, c *call, p *toolCall) hubMatch {
	if tool := hubToolAfter(h, "mcp_"+h.Name+"_", c.Title); tool != "" && c.Kind == event.Other {
		return hubMatch{tool, !c.unlogged}
	}
	return matchHubByName(h, c, p)
}

// hermesTool takes apart the files of a patch, which it gives as one path.
func hermesTool(c *call, _ *toolCall) {
	var input struct {
		Arguments struct {
			Mode string `json:"mode"`
		} `json:"arguments"`
	}
	if len(c.Paths) == 1 && wire.Unmarshal(c.Input, &input) == nil && input.Arguments.Mode == "patch" {
		c.Paths = strings.Split(c.Paths[0], ", ")
	}
}

// A hermesMeter is the latest usage. Hermes counts from the start of its process,
// or from a change of model.
type hermesMeter usage

// read makes u the share of one turn.
func (last *hermesMeter) read(u *usage) {
	if u == nil {
		return
	}
	before := *last
	if *last = hermesMeter(*u); u.Input < before.Input || u.Output < before.Output {
		return
	}
	since := func(now, then *int64) *int64 {
		if now == nil {
			return nil
		}
		return new(*now - count(then))
	}
	u.Total, u.Input, u.Output = u.Total-before.Total, u.Input-before.Input, u.Output-before.Output
	u.Thought, u.CacheRead = since(u.Thought, before.Thought), since(u.CacheRead, before.CacheRead)
}

// hermesOutcome finds the failures that Hermes reports as something else.
func hermesOutcome(m *mapper, r *promptResponse) error {
	switch said := m.last.text; {
	case r.StopReason == "refusal" && !m.spoke: // session/resume takes any id
		return driver.ErrSessionGone
	case r.StopReason != "end_turn":
	case !m.spoke:
		return &driver.Error{
			Code: event.CodeError, Err: errors.New("ended the turn with no answer"),
			Fix: "Run `hermes logs` for the cause, and `hermes model` to check its provider.",
		}
	case strings.HasPrefix(said, "API call failed"), strings.Contains(said, "\n\nProvider said: "),
		strings.HasPrefix(said, "Error: ") && r.Usage == nil:
		return failedWith(said)
	}
	return nil
}

func hermesClassify(text string) event.Code {
	if strings.Contains(text, "provider configured") { // "No LLM provider configured"
		return event.CodeNeedsLogin
	}
	return classifyByWords(text)
}

// hermesReplays tells a lost session, whose load succeeds with nothing, from an empty one.
type hermesReplays replays

func (a hermesReplays) History(ctx context.Context, nativeID string, emit func(event.Event)) error {
	err := replays(a).History(ctx, nativeID, emit)
	if _, found := a.c.settings.find(modeSetting); err == nil && !found {
		return driver.ErrSessionGone
	}
	return err
}
