// Package gemini prepares a Gemini CLI process: its arguments, its policy, and
// its view of the user's and the project's settings.
package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/scratch"
	"github.com/reins/reins/harness/internal/vet"
)

// A Launch is how to start Gemini CLI.
type Launch struct {
	Command driver.Command
	// Auth names what pays for a turn.
	Auth string
	// DefaultModel is the one it would choose if told none.
	DefaultModel string
	// NoHub is set if it cannot use the hub.
	NoHub bool
	// Mend must be called before a session is loaded.
	Mend func(session string) error
}

// Prepare writes what the process needs into a folder of cfg's Scope, and tells
// cfg's Host what is switched off and what is left open. The hub may be nil.
func Prepare(cfg driver.Config, hub *driver.Hub) (Launch, error) {
	if err := checkArgs(cfg.Harness.Args); err != nil {
		return Launch{}, err
	}
	s, err := survey(cfg, hub)
	if err != nil {
		return Launch{}, err
	}
	auth, err := s.chooseAuth()
	if err != nil {
		return Launch{}, err
	}
	if err := s.checkSandbox(); err != nil {
		return Launch{}, err
	}
	s.admitHub()
	s.closeGaps()
	s.setEffort()
	for _, notice := range s.notices {
		cfg.Host.Notify(notice)
	}
	for _, leak := range s.leaks() {
		if err := cfg.Host.Disclose(leak); err != nil {
			return Launch{}, err
		}
	}

	dir, err := scratch.Make(cfg)
	if err != nil {
		return Launch{}, err
	}
	policies := filepath.Join(dir, "policies")
	args, err := arguments(cfg, policies)
	if err != nil {
		return Launch{}, err
	}
	for _, name := range s.servers {
		args = append(args, "--allowed-mcp-server-names="+name)
	}
	if err := s.writePolicies(policies); err != nil {
		return Launch{}, err
	}
	env := s.environment()
	if s.changed {
		home := filepath.Join(dir, "home")
		if err := s.writeHome(home); err != nil {
			return Launch{}, err
		}
		env = append(env, "GEMINI_CLI_HOME="+home)
	}
	return Launch{
		Command:      driver.Command{Args: args, Env: env, Dir: cfg.Dir},
		Auth:         auth,
		DefaultModel: cmp.Or(cfg.Harness.Getenv("GEMINI_MODEL"), text(s.effective("model.name")), "auto"),
		NoHub:        s.hub == nil,
		Mend:         s.mendTranscript,
	}, nil
}

// InstructionFiles names the files that Gemini CLI will load from the workspace.
func InstructionFiles(cfg driver.Config, hub *driver.Hub) []string {
	s, err := survey(cfg, hub)
	if err != nil || !s.trusted { // Prepare reports the error
		return nil
	}
	// A name in settings is added to the usual one.
	return append(conf.Texts(s.effective("context.fileName")), "GEMINI.md")
}

func arguments(cfg driver.Config, policies string) ([]string, error) {
	args := slices.Concat(cfg.Harness.Args, []string{"--acp", "--approval-mode=default"})
	if cfg.Model != "" {
		args = append(args, "--model="+cfg.Model)
	}
	// Gemini CLI drops --admin-policy on a machine with policies of its own.
	// The same folder then counts as the user's, and still outranks settings.
	folders := [][2]string{{"--admin-policy", policies}, {"--policy", policies}}
	for _, dir := range slices.Concat(cfg.Policy.Dirs, cfg.Policy.ReadDirs) {
		folders = append(folders, [2]string{"--include-directories", dir})
	}
	for _, folder := range folders {
		if strings.Contains(folder[1], ",") {
			return nil, vet.Unsupported("Use a folder with no comma in its path.", "would split the path %q at its comma", folder[1])
		}
		args = append(args, folder[0]+"="+folder[1])
	}
	return args, nil
}

func (s *setup) environment() []string {
	env := []string{
		"GEMINI_CLI_NO_RELAUNCH=true", // or it starts a second Node.js
		"GEMINI_SANDBOX=false",
		fmt.Sprint("GEMINI_CLI_TRUST_WORKSPACE=", s.trusted),
		"GEMINI_CLI_AUTH_OVERRIDE",
		"GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION",
	}
	if e := s.cfg.Harness.Endpoint; e.URL != "" {
		// It insists on a key, and the user's own must not go to another service.
		env = append(env, "GOOGLE_GEMINI_BASE_URL="+e.URL, "GEMINI_API_KEY="+cmp.Or(e.APIKey, "none"), "GOOGLE_API_KEY=")
	}
	return env
}

// checkSandbox refuses to drop a sandbox silently. To enter one, Gemini CLI
// reads its input as a prompt and restarts where our policy is out of sight.
func (s *setup) checkSandbox() error {
	wanted := s.effective("tools.sandbox")
	if config, ok := wanted.(map[string]any); ok {
		wanted = config["enabled"]
	}
	if env := s.cfg.Harness.Getenv("GEMINI_SANDBOX"); env != "" {
		wanted = env
	}
	if !isOn(wanted) {
		return nil
	}
	return vet.Unsupported(`To run without it, set GEMINI_SANDBOX = "false" in this harness's env.`,
		"is set to run in its sandbox, where Reins cannot gate it")
}
