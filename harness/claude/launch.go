package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// launch starts Claude Code on the session that the arguments select.
func (c *conn) launch(ctx context.Context, session ...string) (driver.Process, error) {
	h := c.cfg.Harness
	if err := errors.Join(checkArgs(h.Args), checkOptions(h.Options)); err != nil {
		return nil, err
	}
	file, err := writeSettings(settings(h.Options, c.cfg.Policy, c.replacedServers()), h.DataDir, c.cfg.Scope)
	if err != nil {
		return nil, fmt.Errorf("writing its settings: %w", err)
	}
	args := slices.Concat(
		[]string{"--thinking-display=summarized"}, // a default, which Args may override
		h.Args,
		[]string{
			"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
			"--include-partial-messages", "--await-initialize",
			"--settings=" + file, settingSources(!c.cfg.NoUserConfig, c.loadsProject()),
		},
		levers(c.cfg.Policy, c.hub),
		session,
	)
	if c.cfg.Model != "" {
		args = append(args, "--model="+c.cfg.Model)
	}
	if c.cfg.Effort != "" {
		args = append(args, "--effort="+c.cfg.Effort)
	}
	env := append(environment(c.cfg), c.hub.unproxied(h)...)
	return h.Start(ctx, driver.Command{Args: args, Env: env, Dir: c.cfg.Dir})
}

// pinnedEnv is what the driver relies on. A settings file can overwrite the
// process's environment, so these are also set in the one that ranks highest.
func pinnedEnv() object {
	return object{
		"CLAUDE_CODE_SIMPLE":                    "0", // it skips our hooks, yet reports them applied
		"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
		"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS":    "0", // the run would end while a person is being asked
	}
}

func environment(cfg driver.Config) []string {
	env := []string{"DISABLE_AUTOUPDATER=1"}
	for name, value := range pinnedEnv() {
		env = append(env, fmt.Sprint(name, "=", value))
	}
	if cfg.Effort != "" {
		env = append(env, "CLAUDE_CODE_EFFORT_LEVEL") // it would outrank the turn's
	}
	if endpoint := cfg.Harness.Endpoint; endpoint.URL != "" {
		// Without a key it would send the user's login there, or ask for one.
		env = append(env, redirect(endpoint.URL, cmp.Or(endpoint.APIKey, "none"))...)
	}
	return env
}

// redirect sends all model requests to url, with that key and no other login.
func redirect(url, key string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + key,
		"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST=1", // settings files cannot redirect it
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_UNIX_SOCKET",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
		"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
		"CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_GATEWAY",
	}
}

// subscriber is [driver.Fixture.Subscriber].
func subscriber(url string) map[string]string {
	env := map[string]string{}
	for _, entry := range redirect(url, "") {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"
	return env
}

// writeSettings keeps settings in a private file for as long as the scope lasts.
// They may hold secrets, which arguments would show.
func writeSettings(settings object, dir string, scope *driver.Scope) (path string, err error) {
	data, err := wire.Marshal(settings)
	if err != nil {
		return "", err
	}

	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, "settings-*.json")
	if err != nil {
		return "", err
	}
	scope.Defer(func(context.Context) error { return os.Remove(f.Name()) })
	_, err = f.Write(data)
	return f.Name(), errors.Join(err, f.Close())
}
