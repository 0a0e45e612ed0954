package testbed

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A CLI is a real harness as a person runs it, without Reins.
type CLI struct {
	bed           *Bed
	program       string
	env, headless []string
}

// A usage says how to run a harness on the scripted model. In env and config, $URL is
// the model's and $DIR the workspace.
type usage struct {
	env []string
	// config is the text of the file at configPath in the home, if it needs one.
	configPath, config string
	// headless are the arguments that run one prompt and allow every tool. They come
	// first if they begin with a subcommand.
	headless []string
}

var usages = map[string]usage{
	"claude": {
		env:      []string{"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=scripted", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		headless: []string{"--allowedTools=Bash,Edit,Write,Agent", "--permission-mode=default", "--print"},
	},
	"codex": {
		configPath: ".codex/config.toml",
		config: `model_provider = "own"
			sandbox_mode = "danger-full-access"
			model_providers.own = { name = "own", base_url = "$URL/v1", wire_api = "responses" }`,
		headless: []string{"exec"},
	},
	"gemini": {
		env:        []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_API_KEY=scripted", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"},
		configPath: ".gemini/settings.json",
		config:     `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`,
		headless:   []string{"--model=gemini-3.5-flash", "--yolo", "--prompt"},
	},
	"opencode": {
		env:        []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_fetch_retries=0", "PWD=$DIR"},
		configPath: ".config/opencode/opencode.json",
		config: `{"provider": {"own": {"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": "$URL/v1", "apiKey": "scripted"}, "models": {"scripted": {}}}}}`,
		headless: []string{"run", "--model=own/scripted"},
	},
	"pi": {
		configPath: ".pi/agent/models.json",
		config: `{"providers": {"own": {"baseUrl": "$URL/v1", "api": "openai-completions",
			"apiKey": "scripted", "models": [{"id": "scripted"}]}}}`,
		headless: []string{"--offline", "--model", "own/scripted", "--print"},
	},
}

// CLI sets up the bed's home so that a harness of [usages] talks to the scripted model at url.
func (b *Bed) CLI(name, url string) *CLI {
	b.t.Helper()
	u, known := usages[name]
	if !known {
		b.t.Fatalf("testbed: no command line is known for %s", name)
	}
	fill := strings.NewReplacer("$URL", url, "$DIR", b.Dir).Replace
	if u.configPath != "" {
		b.WriteFile(filepath.Join(b.Home, u.configPath), fill(u.config))
	}
	c := &CLI{bed: b, program: name, headless: u.headless}
	for _, variable := range u.env {
		c.env = append(c.env, fill(variable))
	}
	return c
}

// Command returns the harness's, with just those arguments.
func (c *CLI) Command(args ...string) *exec.Cmd {
	cmd := c.bed.Command(c.program, args...)
	cmd.Env = slices.Concat(cmd.Env, c.env)
	return cmd
}

// Ask runs a prompt in the workspace, and returns what was printed. With the
// arguments that would reopen a session for a person, it goes on in that one.
func (c *CLI) Ask(prompt string, reopen ...string) string {
	c.bed.t.Helper()
	args := slices.Concat(reopen, c.headless)
	if !strings.HasPrefix(c.headless[0], "-") {
		args = slices.Concat(c.headless, reopen)
	}
	cmd := c.Command(append(args, prompt)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.bed.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
