package codex

import (
	"cmp"
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// A skillList is the response to "skills/list".
type skillList struct {
	Data []struct {
		Skills []listedSkill `json:"skills"`
	} `json:"data"`
}

type listedSkill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Short       string `json:"shortDescription"`
	Path        string `json:"path"`
	Enabled     bool   `json:"enabled"`
}

func (l skillList) enabled() (skills []listedSkill) {
	for _, entry := range l.Data {
		for _, s := range entry.Skills {
			if s.Enabled {
				skills = append(skills, s)
			}
		}
	}
	return skills
}

// offerCommands asks for the skills, and does not wait for them.
func (c *conn) offerCommands() {
	// If app-server is gone, the next turn finds out.
	_ = c.server.Go("skills/list", table{"cwds": []string{c.cfg.Dir}}, func(m wire.Message) {
		var list skillList
		_ = m.Decode(&list) // these two work without it
		commands := []driver.SlashCommand{
			{Name: "compact", Description: "Summarize the conversation to free up context"},
			{Name: "review", Description: "Review the uncommitted changes, or what you name", Hint: "[instructions]"},
		}
		for _, s := range list.enabled() {
			if s.Name != "create-statusline" { // for its terminal UI
				commands = append(commands, driver.SlashCommand{Name: s.Name, Description: cmp.Or(s.Short, s.Description)})
			}
		}
		c.cfg.Host.Offer(commands)
	})
}

// skill returns the input that loads the skill of that name, if there is one.
func (c *conn) skill(ctx context.Context, name string) ([]table, error) {
	var list skillList
	err := c.server.Call(ctx, "skills/list", table{"cwds": []string{c.cfg.Dir}}, &list)
	for _, s := range list.enabled() {
		if s.Name == name {
			return []table{{"type": "skill", "name": s.Name, "path": s.Path}}, nil
		}
	}
	return nil, err
}
