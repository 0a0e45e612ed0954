package hub

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/internal/skill"
)

// The room that each index has in a prompt, in bytes.
const (
	toolIndexRoom  = 3000
	skillIndexRoom = 16_000
	changesRoom    = 1500
)

// The kinds of thing on offer, as they begin the keys of a digest.
const (
	skillKey = "skill "
	toolsKey = "tools "
)

// preamble names no mode, model or harness, so that it suits every turn.
const preamble = `The MCP server "` + Name + `" gives you tools for working with the user:
- ask_user when you need their decision, plan_update to show your steps on longer work, and plan_propose to have a plan accepted.
- tool_find for the tools indexed below, which you then call through tool_call_readonly if they are read-only, and otherwise tool_call. The agent tools delegate to subagents. The history tools reach turns of this conversation that you no longer see.
- skill_load for a skill that fits the task, before you begin.`

// An Offer is the skills and the tools that a model can be told of, at one moment.
type Offer struct {
	// Skipped are the skills that could not be read.
	Skipped []skill.Problem
	// Experts are those that agent_start takes.
	Experts expert.Set

	toolbox *Toolbox
	skills  []skill.Skill
	groups  map[string][]string // tool names
}

// Offer returns what there is now for a harness that has a file reader, or lacks
// one. Admits is as in [Desk].
func (t *Toolbox) Offer(noReader bool, admits func(string) bool) Offer {
	o := Offer{toolbox: t, groups: map[string][]string{}}
	o.skills, o.Skipped = t.offeredSkills()
	o.Skipped = slices.DeleteFunc(slices.Clone(o.Skipped), func(p skill.Problem) bool { return !p.Skipped })
	for _, e := range t.catalog(noReader).only(admits).unlisted {
		o.groups[e.group] = append(o.groups[e.group], e.Name)
	}
	return o
}

// Primer returns the instructions that introduce the hub, with its indexes.
func (o Offer) Primer() string {
	text := preamble + "\n\nTools:\n" + o.toolIndex() + o.expertIndex()
	if len(o.skills) > 0 {
		text += "\n\nSkills:\n" + strings.TrimSpace(skill.Index(o.skills, skillIndexRoom))
	}
	return text
}

// toolIndex names as many of each group's tools as there is room for.
func (o Offer) toolIndex() string {
	for shown := 64; ; shown = shown * 3 / 4 {
		var lines []string
		for _, group := range slices.Sorted(maps.Keys(o.groups)) {
			lines = append(lines, "- "+o.group(group, shown))
		}
		if index := strings.Join(lines, "\n"); len(index) <= toolIndexRoom || shown == 0 {
			return phrase.Clip(index, toolIndexRoom)
		}
	}
}

func (o Offer) group(name string, shown int) string {
	tools := o.groups[name]
	switch {
	case shown == 0:
		return fmt.Sprintf("%s (%d)", name, len(tools))
	case shown < len(tools):
		return fmt.Sprintf("%s and %d more", strings.Join(tools[:shown], ", "), len(tools)-shown)
	}
	return strings.Join(tools, ", ")
}

// Since returns a digest of the offer, and one line on how it differs from the
// earlier digest. A server that is still starting counts as it was.
func (o Offer) Since(earlier map[string]string) (digest map[string]string, changes string) {
	digest = map[string]string{}
	var news []string
	note := func(key, essence, description string) {
		sum := sha256.Sum256([]byte(essence))
		switch digest[key] = fmt.Sprintf("%x", sum[:4]); earlier[key] {
		case digest[key]:
		case "":
			news = append(news, "new "+description)
		default:
			news = append(news, "changed "+description)
		}
	}
	for _, s := range o.skills {
		note(skillKey+s.Name, s.Description, fmt.Sprintf("%s%s (%s)", skillKey, s.Name, phrase.Clip(s.Description, 200)))
	}
	for _, kind := range []string{expert.KindExpert, expert.KindTeam} {
		for _, r := range o.roles(kind) {
			note(kind+" "+r.Name, r.Description, fmt.Sprintf("%s %s for agent_start (%s)", kind, r.Name, phrase.Clip(r.Description, 200)))
		}
	}
	for _, group := range slices.Sorted(maps.Keys(o.groups)) {
		note(toolsKey+group, strings.Join(o.groups[group], " "), toolsKey+o.group(group, 8))
	}
	for _, key := range slices.Sorted(maps.Keys(earlier)) {
		group, isTools := strings.CutPrefix(key, toolsKey)
		switch {
		case digest[key] != "":
		case isTools && o.toolbox.starting(group):
			digest[key] = earlier[key]
		default:
			news = append(news, "no more "+key)
		}
	}
	if len(news) > 0 {
		changes = "Since the index: " + phrase.Clip(strings.Join(strings.Fields(strings.Join(news, "; ")), " "), changesRoom)
	}
	return digest, changes
}
