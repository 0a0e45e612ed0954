package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/policy"
)

// decoder lists every key of the file, and where its value goes.
func (f *File) decoder() decoder {
	return table(keys{
		"default_harness": text(&f.DefaultHarness, asWritten),
		"database":        text(&f.Database, asWritten),
		"fallback":        list(&f.Fallback, asWritten),
		"wait_for_reset":  boolean(&f.WaitForReset),
		"permission":      text(&f.Permission, policy.ParsePermission),
		"allow":           list(&f.Allow, rule),
		"deny":            list(&f.Deny, rule),
		"safe_commands":   list(&f.SafeCommands, commandRule),
		"checkpoints":     boolean(&f.Checkpoints),
		"harness":         named(&f.Harness, (*Harness).decoder),
		"mcp":             named(&f.MCP, (*MCP).decoder),
		"subagents": table(keys{
			"depth":   count(&f.Subagents.Depth),
			"at_once": count(&f.Subagents.AtOnce),
		}),
		"limits": table(keys{
			"start":   text(&f.Limits.Start, duration),
			"silence": text(&f.Limits.Silence, duration),
			"retry":   text(&f.Limits.Retry, duration),
			"grace":   text(&f.Limits.Grace, duration),
			"idle":    text(&f.Limits.Idle, duration),
			"lease":   text(&f.Limits.Lease, duration),
		}),
	})
}

func (h *Harness) decoder() decoder {
	return table(withRemote(&h.Remote, keys{
		"driver":    text(&h.Driver, asWritten),
		"command":   list(&h.Command, expandHome).then(h.checkCommand),
		"args":      list(&h.Args, asWritten),
		"model":     text(&h.Model, asWritten),
		"effort":    text(&h.Effort, asWritten),
		"env":       named(&h.Env, func(v *string) decoder { return text(v, expandHome) }).then(h.checkEnv),
		"unset_env": list(&h.UnsetEnv, variable),
		"writable":  list(&h.Writable, absolutePath),
		"options":   named(&h.Options, anything),
		"endpoint": table(keys{
			"url":         text(&h.Endpoint.URL, BaseURL),
			"api_key_env": text(&h.Endpoint.APIKeyEnv, variable),
		}).then(h.checkEndpoint),
	}))
}

func (h *Harness) checkCommand(v value) error {
	if len(h.Command) == 0 || h.Command[0] == "" {
		return v.errorf(`no program is named: write it like ["my-agent", "--acp"]`)
	}
	return nil
}

func (h *Harness) checkEnv(v value) error {
	for name := range h.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return v.at(name, nil).errorf(`not the name of a variable: write NAME = "value"`)
		}
	}
	return nil
}

func (h *Harness) checkEndpoint(v value) error {
	if h.Endpoint.URL == "" {
		return v.errorf(`it has no url: add one, such as url = "http://127.0.0.1:8080"`)
	}
	return nil
}

func asWritten(text string) (string, error) { return text, nil }

func rule(text string) (string, error) {
	r, err := policy.ParseRule(text)
	return r.String(), err
}

func commandRule(text string) (string, error) {
	return rule("shell:" + strings.TrimPrefix(text, "shell:"))
}

func duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf(`%q is not a duration above zero: write it like "90s", "10m" or "1h30m"`, text)
	}
	return d, nil
}

// variable does not repeat a bad name, which is often the secret itself.
func variable(name string) (string, error) {
	if name == "" || strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return "", errors.New(`not the name of a variable: give the name alone, such as "MY_KEY", and not its value`)
	}
	return name, nil
}

func absolutePath(text string) (string, error) {
	path, err := expandHome(text)
	if err == nil && !filepath.IsAbs(path) {
		err = fmt.Errorf(`%q is not an absolute path: write it like "~/.my-agent"`, text)
	}
	return path, err
}

func expandHome(text string) (string, error) {
	if !fspath.InHome(text) {
		return text, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("~ has no meaning, as %w: write the whole path", err)
	}
	return home + text[1:], nil
}
