package qwen

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/scratch"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

// projectFile returns nothing in the home, where that file is the user's.
func (p *plan) projectFile() string {
	if fspath.Real(p.Dir) == fspath.Real(vet.Home(p.Harness)) {
		return ""
	}
	return filepath.Join(p.Dir, ".qwen", "settings.json")
}

// keepHarmless keeps of an untrusted project's settings those that only take away.
func (p *plan) keepHarmless() {
	for _, key := range []string{"permissions.deny", "tools.disabled", "mcp.excluded"} {
		p.ours.Add(key, p.project.Texts(key)...)
	}
	p.ours.Add("permissions.deny", p.project.Texts("tools.exclude")...)
	p.project = conf.Table{}
}

// decideTrust gives Qwen Code our word on the workspace, in place of its own list.
//
// It loads a project's settings and variables if it trusts the session's folder,
// and MCP servers if it trusts the process's. So for an untrusted project the
// process starts elsewhere, and the hub and the user's own things keep working.
func (p *plan) decideTrust() error {
	if err := p.protectSettings(); err != nil {
		return err
	}
	if p.Trusted {
		p.ours.Set("security.folderTrust.enabled", false)
		return nil
	}
	p.addEnv("QWEN_CODE_MCP_APPROVALS_PATH=" + filepath.Join(p.dir, "no-approvals.json"))
	if vet.Project(p.Config, ".qwen/skills/**/SKILL.md", ".agents/skills/**/SKILL.md") != nil {
		p.ours.Add("skills.disabledLevels", "project") // a skill's hooks last for the session
		p.notify("trust", "Qwen Code does not load the project's skills, as one has hooks and the project is not trusted. Run `reins trust` to let it.")
	}
	ignored := p.ignoredFiles()
	if ignored == nil {
		p.ours.Set("security.folderTrust.enabled", false)
		return nil
	}
	// Most projects have a .env, which has nothing to do with it.
	if i := slices.IndexFunc(ignored, func(file string) bool { return filepath.Base(filepath.Dir(file)) == ".qwen" }); i >= 0 {
		p.notify("trust", "Qwen Code runs without %s, as the project is not trusted. Run `reins trust` to let it load that.", ignored[i])
	}

	p.Command.Dir = filepath.Join(p.dir, "start")
	p.ours.Set("security.folderTrust.enabled", true)
	p.startServersInWorkspace()
	list := filepath.Join(p.dir, "trust.json")
	p.addEnv("QWEN_CODE_TRUSTED_FOLDERS_PATH=" + list)
	return errors.Join(os.Mkdir(p.Command.Dir, 0o700), scratch.WriteJSON(list, p.trustList()))
}

// trustList distrusts the folders above the process's too, or it would load their variables.
func (p *plan) trustList() object {
	list := object{}
	for _, dir := range slices.Concat(vet.UpFrom(fspath.Real(p.dir)), []string{fspath.Real(p.Dir)}) {
		list[dir] = "DO_NOT_TRUST"
	}
	list[fspath.Real(p.Command.Dir)] = "TRUST_FOLDER"
	return list
}

// ignoredFiles returns the project's settings, and the files of variables from the
// workspace up to the home.
func (p *plan) ignoredFiles() (files []string) {
	candidates := []string{p.projectFile()}
	for _, dir := range vet.UpFrom(fspath.Real(p.Dir)) {
		if dir == fspath.Real(vet.Home(p.Harness)) {
			break
		}
		candidates = append(candidates, filepath.Join(dir, ".qwen", ".env"), filepath.Join(dir, ".env"))
	}
	for _, file := range candidates {
		if _, err := os.Lstat(file); err == nil {
			files = append(files, file)
		}
	}
	return files
}

// startServersInWorkspace undoes, for the user's servers, the process's other folder.
func (p *plan) startServersInWorkspace() {
	for name, value := range p.user.Sub("mcpServers") {
		server, _ := value.(object)
		if server["command"] != nil && server["cwd"] == nil && p.ours.Sub("mcpServers")[name] == nil {
			server = maps.Clone(server)
			server["cwd"] = p.Dir
			p.ours.SetPath([]string{"mcpServers", name}, server)
		}
	}
}

func (p *plan) untrustedAgents() string {
	if files := vet.ProjectFiles(p.Config, ".qwen/agents/**/*.md"); !p.Trusted && files != nil {
		return files[0]
	}
	return ""
}

// protectSettings keeps readonly where the project's settings could break it: Qwen
// Code writes its version into them, and runs a trusted project's hooks.
func (p *plan) protectSettings() error {
	file := p.projectFile()
	if _, err := os.Stat(file); err != nil || p.Policy.Permission != driver.ReadOnly {
		return nil //nolint:nilerr // there are none
	}
	found, _ := conf.ReadJSON(file) // survey has read it
	version, _ := found["$version"].(float64)
	if version >= settingsVersion && p.project["hooks"] == nil {
		return nil
	}
	p.Host.Confine(runtimeDir(p.Harness), home(p.Harness))
	reason := "runs the project's own hooks, which may change files"
	if version < settingsVersion {
		reason = `would add "$version" to ` + file
	}
	return p.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Edit}, Reason: reason})
}
