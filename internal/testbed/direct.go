package testbed

import (
	"fmt"
	"path/filepath"
	"slices"
)

// A CLI is a real harness as a person runs it, without Reins.
type CLI struct {
	bed     *Bed
	program string
	env     []string
	// headless are the arguments that run one prompt and allow every tool.
	headless []string
}

// CLI sets up the bed's home so that "claude", "codex", "gemini", "opencode" or "pi"
// talks to the scripted model at url.
func (b *Bed) CLI(name, url string) *CLI {
	b.t.Helper()
	c := &CLI{bed: b, program: name}
	write := func(path, format string) { b.WriteFile(filepath.Join(b.Home, path), fmt.Sprintf(format, url+"/v1")) }
	switch name {
	case "claude":
		c.env = []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=scripted", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
		c.headless = []string{"--allowedTools=Bash,Edit,Write,Agent", "--permission-mode=default", "--print"}
	case "codex":
		write(".codex/config.toml", `model_provider = "own"
			sandbox_mode = "danger-full-access"
			model_providers.own = { name = "own", base_url = %q, wire_api = "responses" }`)
		c.headless = []string{"exec"}
	case "gemini":
		b.WriteFile(filepath.Join(b.Home, ".gemini/settings.json"), `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
		c.env = []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=scripted", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"}
		c.headless = []string{"--model=gemini-3.5-flash", "--yolo", "--prompt"}
	case "opencode":
		write(".config/opencode/opencode.json", `{"provider": {"own": {"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": %q, "apiKey": "scripted"}, "models": {"scripted": {}}}}}`)
		c.env = []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_fetch_retries=0", "PWD=" + b.Dir}
		c.headless = []string{"run", "--model=own/scripted"}
	case "pi":
		write(".pi/agent/models.json", `{"providers": {"own": {"baseUrl": %q, "api": "openai-completions",
			"apiKey": "scripted", "models": [{"id": "scripted"}]}}}`)
		c.headless = []string{"--offline", "--model", "own/scripted", "--print"}
	default:
		b.t.Fatalf("testbed: no command line is known for %s", name)
	}
	return c
}

// Ask runs a prompt in the workspace, and returns what was printed. With the
// arguments that would reopen a session for a person, it goes on in that one.
func (c *CLI) Ask(prompt string, reopen ...string) string {
	c.bed.t.Helper()
	args := slices.Concat(reopen, c.headless)
	if c.program == "codex" || c.program == "opencode" { // theirs is a subcommand
		args = slices.Concat(c.headless, reopen)
	}
	cmd := c.bed.Command(c.program, append(args, prompt)...)
	cmd.Env = slices.Concat(cmd.Env, c.env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.bed.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
