package pi

import (
	"slices"

	"github.com/reins/reins/driver"
)

// commands are those of Pi's extensions, prompt templates and skills.
type commands []command

type command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func (all commands) has(name string) bool {
	return slices.ContainsFunc(all, func(c command) bool { return c.Name == name })
}

// offered adds the one that the driver serves, and leaves out the driver's own.
func (all commands) offered() []driver.SlashCommand {
	offered := []driver.SlashCommand{{Name: "compact", Description: "Summarize the conversation to free up context", Hint: "[instructions]"}}
	for _, c := range all {
		if c.Name != controlCommand && c.Name != "llama" { // which needs its terminal
			offered = append(offered, driver.SlashCommand{Name: c.Name, Description: c.Description})
		}
	}
	return offered
}
