package gemini

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

// A setup is the configuration that the process will see.
type setup struct {
	cfg driver.Config
	// home holds the user's .gemini folder.
	home string
	// user is the user's settings with our changes, if changed is set.
	user    conf.Table
	changed bool
	// project is empty unless trusted.
	project, system conf.Table
	// trusted is what Gemini CLI is told of the workspace. In an untrusted one
	// it runs no hook and no MCP server, not even the user's.
	trusted bool
	// muzzled is set if it is trusted only because no hook and no server but the
	// hub can start.
	muzzled bool
	hub     *driver.Hub
	// servers, if any, are the only MCP servers that may start.
	servers []string
	notices []event.Notice
}

// surveyUser reads the user's settings as they are.
func surveyUser(cfg driver.Config) (_ *setup, err error) {
	h := cfg.Harness
	s := &setup{cfg: cfg, home: cmp.Or(h.Getenv("GEMINI_CLI_HOME"), vet.Home(h))}
	if s.home == "" {
		if s.home, err = os.UserHomeDir(); err != nil {
			return nil, err
		}
	}
	s.home = fspath.From(cfg.Dir, s.home)
	s.user, err = readSettings(s.userPath("settings.json"))
	return s, err
}

// survey reads the settings, and writes nothing.
func survey(cfg driver.Config, hub *driver.Hub) (*setup, error) {
	s, err := surveyUser(cfg)
	if err != nil {
		return nil, err
	}
	h := cfg.Harness
	s.hub = hub
	if cfg.NoUserConfig {
		login := s.user.Get("security.auth")
		s.user, s.changed = conf.Table{}, true
		if login != nil {
			s.override("security.auth", login)
		}
	}
	for key, value := range conf.Table(h.Options).Leaves() {
		key = slices.Concat(strings.Split(key[0], "."), key[1:])
		if err := checkOption(key); err != nil {
			return nil, err
		}
		s.user.SetPath(key, value)
		s.changed = true
	}
	// Gemini CLI reports what is wrong with these, or skips them.
	s.system, _ = readSettings(cmp.Or(h.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), systemPath("settings.json")))
	return s, s.surveyProject()
}

func (s *setup) userPath(name string) string { return filepath.Join(s.home, ".gemini", name) }

func (s *setup) override(key string, value any) {
	s.user.Set(key, value)
	s.changed = true
}

func (s *setup) effective(key string) any {
	for _, layer := range []conf.Table{s.system, s.project, s.user} {
		if value := layer.Get(key); value != nil {
			return value
		}
	}
	return nil
}

// chooseAuth settles how to log in, and names what will pay.
func (s *setup) chooseAuth() (string, error) {
	const key = "security.auth.selectedType"
	h := s.cfg.Harness
	if h.Endpoint.URL != "" {
		s.override(key, "gemini-api-key")
		if chosen := s.effective(key); chosen != "gemini-api-key" && chosen != "gateway" {
			return "", vet.Unsupported("Remove that setting, or the endpoint.",
				"would ignore the endpoint, as the project's or the machine's settings have %s = %v", key, chosen)
		}
		return "endpoint", nil
	}

	chosen := text(s.effective(key))
	if chosen == "" {
		// Over ACP it looks at no variable but the key, and then cannot resume.
		switch {
		case h.Getenv("GOOGLE_GENAI_USE_GCA") == "true":
			chosen = "oauth-personal"
		case h.Getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true":
			chosen = "vertex-ai"
		case h.Getenv("GOOGLE_GEMINI_BASE_URL") != "":
			return "GOOGLE_GEMINI_BASE_URL", nil
		case h.Getenv("CLOUD_SHELL") == "true", h.Getenv("GEMINI_CLI_USE_COMPUTE_ADC") == "true":
			chosen = "compute-default-credentials"
		default:
			chosen = "gemini-api-key"
		}
		s.override(key, chosen)
	}
	switch chosen {
	case "oauth-personal":
		elsewhere := cmp.Or(h.Getenv("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE"),
			h.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), h.Getenv("GOOGLE_CLOUD_ACCESS_TOKEN"))
		if elsewhere == "" && !fspath.Exists(s.userPath("oauth_creds.json")) { // it would wait for a browser
			return "", &driver.Error{Code: event.CodeNeedsLogin, Err: errors.New("is not logged in to a Google account")}
		}
		return "Google account", nil
	case "gemini-api-key":
		if h.Getenv("GEMINI_API_KEY") != "" {
			return "GEMINI_API_KEY", nil
		}
		return "stored API key", nil
	}
	return chosen, nil
}

// closeGaps undoes the user's settings that get past any policy.
func (s *setup) closeGaps() {
	for _, name := range trustedServers(s.user) {
		s.user.SetPath([]string{"mcpServers", name, "trust"}, false)
		s.changed = true
	}
	if correctsEdits(s.user) {
		s.override("tools.disableLLMCorrection", true)
	}
}

// correctsEdits reports whether a model may repair an edit that did not apply.
// Gemini CLI does not ask about such an edit, and then tries it again.
func correctsEdits(s conf.Table) bool {
	disabled := s.Get("tools.disableLLMCorrection")
	return disabled != nil && !isOn(disabled)
}

// leaks returns the gaps in the settings that Reins cannot lay its own over.
func (s *setup) leaks() []driver.Leak {
	var leaks []driver.Leak
	if names := slices.Concat(trustedServers(s.project), trustedServers(s.system)); names != nil {
		leaks = append(leaks, driver.Leak{
			Kinds: []event.Kind{event.Other},
			Reason: fmt.Sprintf("calls the tools of %s without asking, as the project's or the machine's settings trust them",
				strings.Join(names, ", ")),
		})
	}
	if (correctsEdits(s.project) || correctsEdits(s.system)) && s.cfg.Policy.Permission != driver.ReadOnly {
		leaks = append(leaks, driver.Leak{
			Kinds:  []event.Kind{event.Edit},
			Reason: "may repair and apply a failed edit without asking, as tools.disableLLMCorrection is false",
		})
	}
	if dir := systemPath("policies"); mayAllow(dir) {
		leaks = append(leaks, driver.Leak{
			Kinds:  []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch, event.Other},
			Reason: "does what the machine's policies in " + dir + " allow without asking",
		})
	}
	return leaks
}

func systemPath(name string) string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli/" + name
	case "windows":
		return `C:\ProgramData\gemini-cli\` + name
	}
	return "/etc/gemini-cli/" + name
}
