package hub

import (
	"strings"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/skill"
)

// expertIndexRoom is for experts, and again for teams, in bytes.
const expertIndexRoom = 4000

// A listed is an expert or a team, in the form in which skills are indexed.
type listed = skill.Skill

func (o Offer) roles(kind string) (all []listed) {
	if kind == expert.KindTeam {
		for _, t := range o.Experts.Teams {
			all = append(all, listed{Name: t.Name, Description: t.Description})
		}
		return all
	}
	for _, e := range o.Experts.Experts {
		all = append(all, listed{Name: e.Name, Description: e.Description})
	}
	return all
}

// expertIndex is empty where there are none.
func (o Offer) expertIndex() (text string) {
	for _, kind := range []string{expert.KindExpert, expert.KindTeam} {
		if all := o.roles(kind); len(all) > 0 {
			text += "\n\nFor agent_start's argument " + kind + ":\n" + strings.TrimSpace(skill.Index(all, expertIndexRoom))
		}
	}
	return text
}
