package reins

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/secret"
	"github.com/reins/reins/internal/skill"
	"github.com/reins/reins/internal/workspace"
	"github.com/reins/reins/tool"
)

func (rt *Runtime) newCommons(opts Options) (*runner.Commons, error) {
	for i, t := range opts.Tools {
		if err := t.Check(); err != nil {
			return nil, invalidError{err}
		}
		if hub.Reserved(t.Name) || slices.ContainsFunc(opts.Tools[:i], func(other tool.Tool) bool { return other.Name == t.Name }) {
			return nil, invalid("tool %q: another tool has the name; choose another", t.Name)
		}
	}
	return &runner.Commons{
		Tools: slices.Clone(opts.Tools), MCP: rt.config.MCP, Subagents: rt.config.Subagents, Env: rt.harnesses.Environ(), Skills: rt.findSkills,
		Experts: rt.findExperts, Key: secret.KeyIn(rt.dataDir),
		Checkpoints:   checkpoint.Store{Data: rt.dataDir, Env: rt.harnesses.Environ(), Shared: opts.Database != NoDatabase},
		NoCheckpoints: !rt.config.Checkpoints,
	}, nil
}

// fingerprint is equal in two processes that would give a run the same harness
// and the same tools.
func (rt *Runtime) fingerprint(h *launch.Harness) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %#v", h.Fingerprint(), rt.commons.MCP)
	for _, t := range rt.commons.Tools {
		fmt.Fprintln(sum, t.Name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

func (rt *Runtime) findSkills(dir string, noUserConfig bool) ([]skill.Skill, []skill.Problem) {
	env := driver.Harness{Env: rt.commons.Env}
	home, kept := env.Getenv("HOME"), rt.harnesses.SkillDirs()
	if home == "" {
		home = env.Getenv("USERPROFILE")
	}
	if noUserConfig {
		home, kept = "", slices.DeleteFunc(kept, filepath.IsAbs)
	}
	return rt.skills.Scan(skill.Roots(filepath.Dir(rt.config.Path), home, dir, workspace.Root(dir), kept))
}

// A Skill is a folder with a SKILL.md, which models on any harness can load.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Dir         string `json:"dir"`
	// Hidden is set if models are not told of it.
	Hidden bool `json:"hidden,omitzero"`
}

// A SkillProblem is something wrong with a skill's file.
type SkillProblem struct {
	Path string `json:"path"`
	// Message names the cause and the fix.
	Message string `json:"message"`
	// Skipped is set if the skill cannot be used.
	Skipped bool `json:"skipped,omitzero"`
}

// Skills returns the skills that a session in dir would have, and what is wrong with any.
func (rt *Runtime) Skills(dir string) (skills []Skill, problems []SkillProblem, err error) {
	if dir, err = folder(dir); err != nil {
		return nil, nil, err
	}
	found, wrong := rt.findSkills(dir, false)
	for _, s := range found {
		skills = append(skills, Skill{s.Name, s.Description, s.Dir, s.Hidden})
	}
	for _, p := range wrong {
		problems = append(problems, SkillProblem{p.Path, p.Text, p.Skipped})
	}
	return skills, problems, nil
}
