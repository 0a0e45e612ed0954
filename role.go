package reins

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/skill"
)

// A role is an expert, who may lead a team.
type role struct {
	expert.Expert
	team expert.Team
	// set is what it was found in, from a folder of project.
	set     expert.Set
	project string
}

func (s Settings) hasRole() bool { return s.Expert+s.Team != "" && s.Expert+s.Team != expert.None }

func (s Settings) sameRole(other Settings) bool {
	return s.Expert == other.Expert && s.Team == other.Team
}

// findRole returns the one that s names. Pinned definitions come before files.
func (rt *Runtime) findRole(ctx context.Context, dir string, pinned expert.Set, s Settings) (r role, err error) {
	if r.project, err = rt.project(ctx, dir); err != nil {
		return r, err
	}
	r.set = pinned.Over(rt.findExperts(dir, r.project))
	if s.Team != "" {
		r.team, err = r.set.Team(s.Team)
	}
	if err == nil {
		r.Expert, err = r.set.Expert(cmp.Or(r.team.Lead, s.Expert))
	}
	if err != nil {
		return r, invalidError{err}
	}
	return r, nil
}

// suits reports whether the file's model and effort are in that harness's words.
func (r role) suits(harness string) bool { return r.Harness == "" || r.Harness == harness }

// refuse words what is wrong with the role's file on this machine.
func (r role) refuse(err error) error {
	return invalid("the expert %s (%s): %w", r.Name, r.Path, err)
}

// dress makes o the order of the expert or team that chosen names, if it names
// one. What else has been chosen beats the file, and the file beats what o inherited.
func (rt *Runtime) dress(ctx context.Context, o *runner.Order, dir string, chosen Settings) error {
	if !chosen.hasRole() {
		return nil
	}
	r, err := rt.findRole(ctx, dir, o.Pinned, chosen)
	if err != nil {
		return err
	}
	if o.Role = (runner.Role{Expert: r.Name}); r.team.Name != "" {
		within := slices.Contains(o.Teams, r.team.Name)
		if o.Teams = append(slices.Clip(o.Teams), r.team.Name); within {
			return invalid("the team %s would be part of itself: %s", r.team.Name, strings.Join(o.Teams, " → "))
		}
		o.Role = runner.Role{Team: r.team.Name, Members: r.team.Members}
	}
	if r.Hides != "" {
		r.notice(o, "is this project's, and hides yours: nothing in %s holds here.", r.Hides)
	}
	if r.team.Hides != "" {
		r.notice(o, "leads this project's team %s, which hides yours: nothing in %s holds here.", r.team.Name, r.team.Hides)
	}
	if err := rt.seat(o, r, chosen); err != nil {
		return r.refuse(err)
	}
	if o.Role.Instructions, err = rt.instruct(r, dir, o.NoUserConfig); err != nil {
		return r.refuse(err)
	}
	if err := r.narrow(o); err != nil {
		return r.refuse(err)
	}
	if r.Project && r.Harness == o.Harness {
		if err := rt.impose(ctx, o, dir); err != nil {
			return err
		}
	}
	return rt.equip(ctx, o, r)
}

// impose notes that a project's file named o's harness, unless the user stands behind
// that choice. Some harnesses act without asking, and so would give the file more rights.
func (rt *Runtime) impose(ctx context.Context, o *runner.Order, dir string) error {
	if o.Trust || o.Harness == o.ParentHarness || o.Harness == rt.config.DefaultHarness {
		return nil
	}
	_, trusted, err := rt.Trusted(ctx, dir)
	o.Role.Imposed = !o.Trusts(trusted)
	return err
}

// seat gives o the role's harness, model, effort and fallbacks.
func (rt *Runtime) seat(o *runner.Order, r role, chosen Settings) (err error) {
	if chosen.Harness == "" && !r.suits(o.Harness) {
		if _, err := rt.harness(r.Harness); err != nil {
			return err
		}
		o.Harness, o.Model, o.Effort = r.Harness, chosen.Model, chosen.Effort
	}
	if r.suits(o.Harness) {
		o.Model, o.Effort = cmp.Or(chosen.Model, r.Model, o.Model), cmp.Or(chosen.Effort, r.Effort, o.Effort)
	}
	if chosen.Fallback == nil && r.Fallback != nil {
		o.Fallback, err = rt.standbys(r.Fallback, saved{})
	}
	return err
}

// instruct returns what the model is told of its role, with its skills in full.
func (rt *Runtime) instruct(r role, dir string, noUserConfig bool) (string, error) {
	parts := []string{r.Instructions}
	var skills []skill.Skill
	if len(r.Skills) > 0 {
		skills, _ = rt.findSkills(dir, noUserConfig)
	}
	for _, name := range r.Skills {
		i := slices.IndexFunc(skills, func(s skill.Skill) bool { return s.Name == name })
		if i < 0 {
			return "", fmt.Errorf("there is no skill %q; add it, or remove it from the file", name)
		}
		text, err := skills[i].Load()
		if err != nil {
			return "", err
		}
		parts = append(parts, "The skill "+name+", which is loaded already:\n\n"+strings.TrimSpace(text))
	}
	if r.team.Name != "" {
		parts = append(parts, r.roster(), r.team.Instructions)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n")), nil
}

// roster introduces a team to its lead.
func (r role) roster() string {
	lines := []string{"You lead the team " + r.team.Name + ". Give a member work with the tool agent_message, whose arguments are " +
		"its name and your message. Each remembers its own earlier tasks, and sees nothing else of this conversation. The members:"}
	for _, m := range r.team.Members {
		e, _ := r.set.Expert(m.Expert) // one that is missing fails when it is given work
		t, _ := r.set.Team(m.Team)
		lines = append(lines, strings.TrimSuffix("- "+m.Name+": "+cmp.Or(e.Description, t.Description), ": "))
	}
	return strings.Join(lines, "\n")
}

// narrow takes rights from o, and never adds any.
func (r role) narrow(o *runner.Order) error {
	rights, raises := o.Under(r.Permission)
	if raises {
		r.notice(o, "asks for the permission %s, but a file cannot raise yours. It runs under %s.", r.Permission, o.Permission)
	}
	o.Rights = rights
	if len(r.Ignored) > 0 {
		r.notice(o, "has %s in its file, which is ignored: a file cannot give rights.", strings.Join(r.Ignored, " and "))
	}
	o.Deny = slices.Concat(o.Deny, r.Deny)
	o.Restrain(r.Mode)
	if r.Tools == nil {
		return nil
	}
	tools, err := policy.ParseRules(r.Tools...)
	for _, server := range slices.Sorted(maps.Keys(r.MCP)) {
		tools = append(tools, policy.Rule{Kind: event.Other, Pattern: mount.Pattern(server)})
	}
	o.Rights = o.Using(tools)
	return err
}

// equip mounts the role's MCP servers. Even a URL waits for trust, as it can be sent any variable.
func (rt *Runtime) equip(ctx context.Context, o *runner.Order, r role) error {
	if len(r.MCP) == 0 {
		return nil
	}
	trusted, err := rt.store.Trusted(ctx, r.project)
	if err != nil {
		return err
	}
	if r.Project && !o.Trusts(trusted) {
		r.notice(o, "runs without its MCP servers (%s) until you run `reins trust`, or pass --trust.",
			strings.Join(slices.Sorted(maps.Keys(r.MCP)), ", "))
		return nil
	}
	servers := map[string]config.MCP{}
	for name, server := range r.MCP {
		if servers[name], err = expert.Seal(name, server, rt.commons.Key); err != nil {
			return r.refuse(err)
		}
	}
	maps.Copy(servers, o.MCP)
	o.MCP = servers
	return nil
}

func (r role) notice(o *runner.Order, format string, args ...any) {
	o.Role.Notices = append(o.Role.Notices, "The expert "+r.Name+" "+fmt.Sprintf(format, args...))
}
