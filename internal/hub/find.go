package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/internal/search"
	"github.com/reins/reins/internal/skill"
	"github.com/reins/reins/tool"
)

const (
	usualFinds = 5
	mostFinds  = 20
	adviceRoom = 2000
)

type findArgs struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitzero"`
}

func (a findArgs) limit() int { return min(cmp.Or(max(a.Limit, 0), usualFinds), mostFinds) }

func toolFind(ctx context.Context, c *call, in findArgs) (tool.Result, error) {
	c.Toolbox.awaitMounts(ctx)
	var sections, advice []string
	for _, e := range c.catalog().find(in.Query, in.limit()) {
		heading := e.Name
		if e.ReadOnly {
			heading += " (read-only)"
		}
		sections = append(sections, fmt.Sprintf("## %s\n%s\nSchema: %s", heading, e.Description, e.Schema))
		if said := fmt.Sprintf("The server %q says: %s", e.group, phrase.Clip(e.advice, adviceRoom)); e.advice != "" && !slices.Contains(advice, said) {
			advice = append(advice, said)
		}
	}
	return say(cmp.Or(strings.Join(append(sections, advice...), "\n\n"), "No tool matches. Try other words.") + c.Toolbox.outages())
}

func skillFind(_ context.Context, c *call, in findArgs) (tool.Result, error) {
	skills, _ := c.Toolbox.offeredSkills()
	var lines []string
	for _, s := range findSkills(skills, in.Query, in.limit()) {
		lines = append(lines, fmt.Sprintf("- %s: %s", s.Name, s.Description))
	}
	return say(cmp.Or(strings.Join(lines, "\n"), "No skill matches."))
}

func findSkills(skills []skill.Skill, query string, n int) (found []skill.Skill) {
	docs := make([]search.Doc, len(skills))
	for i, s := range skills {
		docs[i] = search.Doc{Name: s.Name, Description: s.Description}
	}
	for _, i := range search.New(docs).Find(query, n) {
		found = append(found, skills[i])
	}
	return found
}

type skillArgs struct {
	Name string `json:"name"`
	File string `json:"file,omitzero" jsonschema:"a path in the skill's folder"`
}

// skillLoad loads a hidden skill too, since only the user can have named it.
func skillLoad(_ context.Context, c *call, in skillArgs) (result tool.Result, err error) {
	skills, _ := c.Toolbox.skills()
	i := slices.IndexFunc(skills, func(s skill.Skill) bool { return strings.EqualFold(s.Name, in.Name) })
	switch {
	case i < 0:
		return result, c.unknownSkill(in.Name)
	case in.File != "":
		result.Text, err = skills[i].ReadFile(in.File)
	default:
		result.Text, err = skills[i].Load()
	}
	return result, err
}

func (c *call) unknownSkill(name string) error {
	skills, _ := c.Toolbox.offeredSkills()
	var names []string
	for _, s := range findSkills(skills, name, 3) {
		names = append(names, s.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no skill %q; search with skill_find", name)
	}
	return fmt.Errorf("there is no skill %q; the nearest are %s", name, strings.Join(names, ", "))
}
