package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/skill"
	"github.com/reins/reins/internal/workspace"
)

// checkServers starts none, as a server may do anything once it runs.
func (e *exam) checkServers() {
	for _, name := range slices.Sorted(maps.Keys(e.config.MCP)) {
		c := e.check("mcp").of(name)
		if err := mount.Check(e.config.MCP[name], mount.Options{Dir: e.Dir, Env: e.harnesses.Environ()}); err != nil {
			c.relay(Error, err.Error(), "correct its table in config.toml")
		} else {
			c.ok("nothing is missing; `reins mcp list` connects to it")
		}
	}
}

// checkProject reads the files that a session in the workspace would get.
func (e *exam) checkProject() {
	top := workspace.Root(e.Dir)
	e.checkFlows(top, e.checkExperts(top, e.checkSkills(top)))
	if _, err := os.Lstat(filepath.Join(e.project, ".git")); err != nil {
		if _, err := os.Lstat(filepath.Join(e.project, ".reins")); err != nil {
			return // it is only where the user happens to be
		}
	}
	if e.untrusted {
		e.check("trust").report(Note, e.project+" is not trusted, so any hooks, plugins, MCP commands and flow commands that it has stay off",
			"read them, then run `reins trust "+quote(e.project)+"`")
	}
}

// fault reports a problem in a file, which cannot be used if skipped.
func (c check) fault(skipped bool, problem, command string) {
	level := Warning
	if skipped {
		level = Error
	}
	c.report(level, problem, "correct the file, and check it with `reins "+command+"`")
}

func (c check) count(usable int) {
	if usable > 0 {
		c.ok("%d can be used", usable)
	}
}

func (e *exam) checkSkills(top string) (names []string) {
	c, home := e.check(Skills), cmp.Or(proc.Getenv(e.env, "HOME"), proc.Getenv(e.env, "USERPROFILE"))
	skills, problems := new(skill.Library).Scan(skill.Roots(e.dirs.Config, home, e.Dir, top, e.harnesses.SkillDirs()))
	for _, s := range skills {
		names = append(names, s.Name)
	}
	c.count(len(skills))
	for _, p := range problems {
		c.fault(p.Skipped, p.Path+": "+p.Text, "skills check")
	}
	return names
}

func (e *exam) checkExperts(top string, skills []string) expert.Set {
	c := e.check(Experts)
	if e.unread {
		return expert.Set{} // they may name harnesses of config's
	}
	set := expert.Load(expert.Roots(e.Dir, top, e.project, e.dirs.Config),
		expert.Known{Harnesses: e.harnesses.Names(), Skills: func() []string { return skills }})
	c.count(len(set.Experts) + len(set.Teams))
	for _, p := range set.Problems {
		c.fault(p.Skipped, p.String(), "experts check")
	}
	return set
}

func (e *exam) checkFlows(top string, set expert.Set) {
	c, library := e.check(Flows), spec.At(top, e.project, e.dirs.Config)
	if !e.unread {
		library.Expert = func(name string) error { _, err := set.Expert(name); return err }
		library.Team = func(name string) error { _, err := set.Team(name); return err }
	}
	if !e.unread && !e.shared { // or another node may have it
		library.Harness = func(name string) error { _, err := e.harnesses.Get(name); return err }
	}
	flows, err := library.List()
	var faults []string
	if err != nil {
		faults = append(faults, err.Error())
	}
	usable := 0
	for _, flow := range flows {
		if problems, ok := errors.AsType[spec.Problems](flow.Err); ok {
			for _, p := range problems {
				faults = append(faults, p.Error())
			}
		} else if flow.Err != nil {
			faults = append(faults, fmt.Sprint(flow.Err))
		} else {
			usable++
		}
	}
	c.count(usable)
	for i, fault := range faults {
		if slices.Index(faults, fault) == i { // a flow has those of the flows that it calls
			c.fault(true, fault, "flow check")
		}
	}
}
