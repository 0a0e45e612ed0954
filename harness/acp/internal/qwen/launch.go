// Package qwen prepares a Qwen Code process: its arguments, the settings that
// outrank the user's and the project's, and its view of an untrusted project.
package qwen

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/scratch"
	"github.com/reins/reins/harness/internal/vet"
)

// A Setup is what Qwen Code is launched for.
type Setup struct {
	driver.Config
	// Hub may be nil.
	Hub          *driver.Hub
	Instructions string
	// Gate is the URL that each call is posted to. It is empty if no prompt will be sent.
	Gate string
}

// A Launch is how to start Qwen Code.
type Launch struct {
	Command driver.Command
	// Auth names what pays for a turn.
	Auth string
}

// A plan is a launch in the making.
type plan struct {
	Setup
	layers
	Launch
	// dir is private to the launch.
	dir string
}

// Prepare writes what the process needs into a folder of the Scope, and tells the
// Host what is switched off and what is left open.
func Prepare(s Setup) (_ Launch, err error) {
	p := &plan{Setup: s}
	if err := cmp.Or(checkArgs(s.Harness), p.survey()); err != nil {
		return Launch{}, err
	}
	if p.dir, err = scratch.Make(s.Config); err != nil {
		return Launch{}, err
	}
	ours := filepath.Join(p.dir, "settings.json")
	p.Command = driver.Command{
		Args: slices.Concat(s.Harness.Args, []string{"--acp", "--approval-mode=default"}),
		Dir:  s.Dir,
		Env: []string{
			"QWEN_CODE_SYSTEM_SETTINGS_PATH=" + ours, "QWEN_CODE_SYSTEM_DEFAULTS_PATH=" + defaultsFile(s.Harness),
			"QWEN_CODE_NO_RELAUNCH=true", "QWEN_CODE_RELAUNCH_ARGS", // or it starts a third Node.js
			"QWEN_CODE_SAFE_MODE=false", "QWEN_CODE_SIMPLE=false", // either would drop our settings
			"QWEN_SANDBOX=false", "QWEN_DISABLE_AUTO_TITLE=1",
		},
	}
	p.quieten()
	p.chooseModel()
	for _, step := range []func() error{p.checkSandbox, p.decideTrust, p.gate, p.admitHub, p.addFolders} {
		if err := step(); err != nil {
			return Launch{}, err
		}
	}
	if s.NoUserConfig {
		p.addEnv("QWEN_HOME="+filepath.Join(p.dir, "home"), "QWEN_RUNTIME_DIR="+runtimeDir(s.Harness))
	}
	if p.ours["$version"] == nil {
		p.ours["$version"] = settingsVersion
	}
	return p.Launch, scratch.WriteJSON(ours, p.ours)
}

func (p *plan) addArgs(args ...string) { p.Command.Args = append(p.Command.Args, args...) }
func (p *plan) addEnv(env ...string)   { p.Command.Env = append(p.Command.Env, env...) }

func (p *plan) notify(topic, format string, args ...any) {
	p.Host.Notify(event.Notice{Topic: topic, Text: fmt.Sprintf(format, args...)})
}

// survey reads the settings, and writes nothing.
func (p *plan) survey() error {
	h := p.Harness
	var errs [4]error
	p.ours, errs[0] = conf.ReadJSON(systemFile(h))
	p.defaults, errs[1] = conf.ReadJSON(defaultsFile(h))
	p.user, errs[2] = conf.ReadJSON(filepath.Join(home(h), "settings.json"))
	// Qwen Code would empty a project's broken file, trusted or not.
	p.project, errs[3] = conf.ReadJSON(p.projectFile())
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if !p.Trusted {
		p.keepHarmless()
	}
	if p.NoUserConfig {
		for _, key := range []string{"security.auth", "modelProviders", "providerProtocol", "model.name", "model.baseUrl", "env"} {
			if value := p.get(key); value != nil {
				p.ours.Set(key, value)
			}
		}
		p.user = conf.Table{}
	}

	options := conf.Table{}
	for key, value := range h.Options {
		one := conf.Table{}
		one.Set(key, value)
		options.Merge(one)
	}
	for _, key := range []string{"tools.approvalMode", "tools.allowed", "permissions.allow", "security.folderTrust"} {
		if options.Get(key) != nil {
			return vet.Unsupported("Remove it, and use --permission, --allow and `reins trust`.", "may not be given the option %s", key)
		}
	}
	p.ours.Merge(options)
	return nil
}

func checkArgs(h driver.Harness) error {
	var reserved []string
	for _, flag := range []string{
		"y", "yolo", "approval-mode", "allowed-tools", "bare", "safe-mode", "s", "sandbox", "include-directories", "add-dir",
		"acp", "experimental-acp", "p", "prompt", "i", "prompt-interactive", "c", "continue", "r", "resume",
		"session-id", "fork-session", "worktree", "m", "model", "mcp-config", "openai-api-key",
	} {
		reserved = append(reserved, flag, camel(flag))
	}
	return vet.Args(h, reserved...)
}

// camel returns the other spelling of a flag that its parser takes.
func camel(flag string) string {
	words := strings.Split(flag, "-")
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

// quieten switches off what would spend tokens or write files behind a turn's back.
func (p *plan) quieten() {
	for _, key := range []string{
		"general.enableAutoUpdate", "ui.enableFollowupSuggestions", "agents.crossSessionMessaging", "ide.enabled",
		"memory.enableManagedAutoMemory", "memory.enableManagedAutoDream", "memory.enableAutoSkill", "memory.enableTeamMemorySync",
		"tools.shell.enableInteractiveShell", // with which a command that succeeds may be reported as killed
	} {
		p.ours.Set(key, false)
	}
	p.prefer("general.preventSystemSleep", false)
	p.ours.Set("general.chatRecording", true)
	p.ours.Add("slashCommands.disabled", "clear") // it would begin a session that Reins does not know
}

// checkSandbox refuses to drop a sandbox silently: it would restart inside, out of
// sight of our settings.
func (p *plan) checkSandbox() error {
	wanted := p.Harness.Getenv("QWEN_SANDBOX")
	if setting := p.get("tools.sandbox"); wanted == "" && setting != nil {
		wanted = fmt.Sprint(setting)
	}
	if slices.Contains([]string{"", "0", "false"}, strings.ToLower(wanted)) {
		return nil
	}
	return vet.Unsupported(`To run without it, set QWEN_SANDBOX = "false" in this harness's env.`,
		"is set to run in its sandbox, where Reins cannot gate it")
}

// addFolders adds the instructions as a context file in a folder of its own, since
// --append-system-prompt would put them among the arguments.
func (p *plan) addFolders() error {
	p.ours.Add("context.includeDirectories", p.Policy.Dirs...)
	if p.Instructions == "" {
		return nil
	}
	dir := filepath.Join(p.dir, "instructions")
	file := filepath.Join(dir, p.contextFiles()[0])
	p.ours.Add("context.includeDirectories", dir)
	p.ours.Set("context.loadFromIncludeDirectories", true)
	// It would take these for imports, and put an error in their place.
	text := strings.NewReplacer("@/", "\u2060@/", "@..", "\u2060@..").Replace(p.Instructions)
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, ".git"), 0o700), // where its search for more such files stops
		os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600))
}

// InstructionFiles names the files that Qwen Code will load from the workspace.
func InstructionFiles(cfg driver.Config, _ *driver.Hub) []string {
	p := &plan{Setup: Setup{Config: cfg}}
	if p.survey() != nil { // Prepare reports it
		return nil
	}
	return p.contextFiles()
}

func (p *plan) contextFiles() []string {
	names := slices.DeleteFunc(slices.Clone(p.list("context.fileName")), func(name string) bool { return !filepath.IsLocal(name) })
	if len(names) == 0 {
		return []string{"QWEN.md", "AGENTS.md"}
	}
	return names
}
