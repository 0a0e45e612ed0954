package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
)

type policyFile struct {
	Rules    []rule `toml:"rule,omitempty"`
	Checkers []rule `toml:"safety_checker,omitempty"`
}

// writePolicies keeps the gate in a file apart: Gemini CLI drops a whole file for
// one rule that it does not like.
func (s *setup) writePolicies(dir string) error {
	var user policyFile
	for _, path := range s.userPolicies() {
		file, err := readPolicy(path)
		if err != nil {
			return &driver.Error{
				Code: event.CodeError,
				Err:  fmt.Errorf("cannot use the policy %s: %w", path, err),
				Fix:  "Mend that file, or remove it.",
			}
		}
		user.Rules = append(user.Rules, file.Rules...)
		user.Checkers = append(user.Checkers, file.Checkers...)
	}
	var agents []string
	replaced := s.replacedTools()
	if replaced == nil {
		agents = s.agents()
	}
	files := map[string]policyFile{"gate": {Rules: gate(s.cfg.Policy, agents, replaced)}, "checkers": {Checkers: user.Checkers}}
	for i, r := range adopt(user.Rules, agents) {
		files[fmt.Sprintf("user-%05d", i)] = policyFile{Rules: []rule{r}}
	}

	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for name, file := range files {
		content, err := toml.Marshal(file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".toml"), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func readPolicy(path string) (file policyFile, err error) {
	content, err := textfile.Read(path)
	if err == nil {
		err = toml.Unmarshal([]byte(content), &file)
	}
	return file, err
}

// userPolicies lists the files that our arguments put out of use.
func (s *setup) userPolicies() []string {
	places := conf.Texts(s.effective("policyPaths"))
	if len(places) == 0 && !s.cfg.NoUserConfig {
		places = []string{s.userPath("policies")}
	}
	var files []string
	for _, place := range append(places, conf.Texts(s.effective("adminPolicyPaths"))...) {
		if rest, ok := strings.CutPrefix(filepath.ToSlash(place), "~/"); ok {
			place = filepath.Join(s.home, rest)
		} else if !filepath.IsAbs(place) {
			place = filepath.Join(s.cfg.Dir, place)
		}
		files = append(files, filesIn(place, ".toml")...)
	}
	return files
}

// mayAllow reports whether a folder of policies could let a call skip asking.
func mayAllow(dir string) bool {
	return slices.ContainsFunc(filesIn(dir, ".toml"), func(path string) bool {
		file, err := readPolicy(path)
		return err != nil || slices.ContainsFunc(file.Rules, func(r rule) bool { return r["decision"] != "deny" })
	})
}

// agents names the subagents that may run, as a rule cannot be about all of them
// at once. One that is another service would act outside the gate.
func (s *setup) agents() []string {
	dirs := []string{s.userPath("agents")}
	if s.cfg.Trusted {
		dirs = append(dirs, filepath.Join(s.cfg.Dir, ".gemini", "agents"))
	}
	for _, extension := range filesIn(s.userPath("extensions"), "") {
		dirs = append(dirs, filepath.Join(extension, "agents"))
	}
	names := builtinAgents()
	frontMatterName := regexp.MustCompile(`(?m)^name:\s*["']?([\w-]+)`)
	for _, dir := range dirs {
		for _, path := range filesIn(dir, ".md") {
			content, _ := textfile.Read(path)
			if match := frontMatterName.FindStringSubmatch(content); match != nil && !strings.Contains(content, "agent_card") {
				names = append(names, match[1])
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// filesIn lists the entries of a folder that end in suffix, or a file that does.
func filesIn(place, suffix string) []string {
	entries, err := os.ReadDir(place)
	if err != nil && strings.HasSuffix(place, suffix) && fspath.Exists(place) {
		return []string{place}
	}
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			files = append(files, filepath.Join(place, entry.Name()))
		}
	}
	return files
}
