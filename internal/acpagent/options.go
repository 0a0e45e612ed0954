package acpagent

import (
	"cmp"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

// The ids of the config options, which are also the names of their slash commands.
const (
	optionHarness    = "harness"
	optionModel      = "model"
	optionEffort     = "effort"
	optionPermission = "permission"
	optionMode       = "mode"
)

// unset stands for a model or an effort that is left to the harness.
const unset = "default"

type option struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Category string   `json:"category"`
	Type     string   `json:"type"`
	Current  string   `json:"currentValue"`
	Choices  []choice `json:"options"`
}

type choice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

var (
	permissionChoices = []choice{
		{string(reins.Ask), "Ask", "Edits, commands and fetches need your approval"},
		{string(reins.Auto), "Auto", "All but your deny rules goes ahead"},
		{string(reins.NoShell), "No shell", "No command runs, and edits ask"},
		{string(reins.ReadOnly), "Read-only", "No file of yours changes"},
	}
	modeChoices = []choice{
		{string(reins.ModeAgent), "Agent", "Do the work"},
		{string(reins.ModePlan), "Plan", "Propose a plan, and change nothing until you accept it"},
		{string(reins.ModeAnswer), "Answer", "Answer, and change nothing"},
	}
)

// inForce fills in the permission and the mode that config gives.
func (a *agent) inForce(s reins.Settings) reins.Settings {
	defaults := a.rt.Defaults()
	s.Permission, s.Mode = cmp.Or(s.Permission, defaults.Permission), cmp.Or(s.Mode, defaults.Mode)
	return s
}

// options returns the pickers for settings that are in force.
func (a *agent) options(s reins.Settings) []option {
	models := a.catalog.models(s.Harness).models
	options := []option{
		picker(optionHarness, "Harness", "_harness", s.Harness, a.harnessChoices()),
		picker(optionModel, "Model", "model", cmp.Or(s.Model, unset), modelChoices(models)),
	}
	if levels := efforts(models, s.Model); len(levels) > 0 || s.Effort != "" {
		options = append(options, picker(optionEffort, "Effort", "thought_level", cmp.Or(s.Effort, unset), effortChoices(levels)))
	}
	return append(options,
		picker(optionPermission, "Permission", "_permission", string(s.Permission), permissionChoices),
		picker(optionMode, "Mode", "mode", string(s.Mode), modeChoices))
}

// picker adds the current value to the choices if they lack it.
func picker(id, name, category, current string, choices []choice) option {
	if !offers(choices, current) {
		choices = append(slices.Clip(choices), choice{Value: current, Name: current})
	}
	return option{id, name, category, "select", current, choices}
}

func offers(choices []choice, value string) bool {
	return slices.ContainsFunc(choices, func(c choice) bool { return c.Value == value })
}

// harnessChoices puts those last that are known not to be ready, with the fix.
func (a *agent) harnessChoices() []choice {
	var ready, others []choice
	for _, name := range a.Harnesses {
		status := a.catalog.status(name)
		c := choice{Value: name, Name: name}
		if status.Driver == name { // else two harnesses could have one title
			c.Name = cmp.Or(status.Title, name)
		}
		if status.State == "" || status.State == driver.Ready {
			ready = append(ready, c)
			continue
		}
		states := map[driver.State]string{driver.NotInstalled: "not installed", driver.NeedsLogin: "logged out"}
		c.Name, c.Description = c.Name+" ("+cmp.Or(states[status.State], "not working")+")", trouble(status)
		others = append(others, c)
	}
	return append(ready, others...)
}

func modelChoices(models []driver.Model) []choice {
	choices := []choice{{Value: unset, Name: "Default model"}}
	for _, m := range models {
		if !offers(choices, m.ID) {
			choices = append(choices, choice{Value: m.ID, Name: cmp.Or(m.Name, m.ID)})
		}
	}
	return choices
}

func effortChoices(levels []string) []choice {
	choices := []choice{{Value: unset, Name: "Default effort"}}
	for _, level := range levels {
		if !offers(choices, level) {
			choices = append(choices, choice{Value: level, Name: level})
		}
	}
	return choices
}

// findModel returns the one with that id, or the default if id is empty.
func findModel(models []driver.Model, id string) (driver.Model, bool) {
	for _, m := range models {
		if m.ID == id || id == "" && m.Default {
			return m, true
		}
	}
	return driver.Model{}, false
}

func efforts(models []driver.Model, id string) []string {
	m, _ := findModel(models, id)
	return m.Efforts
}

// modes are for an editor that has one picker: the permissions, and then the
// modes that are read-only whatever the permission.
func modes() (all []object) {
	for _, c := range slices.Concat(permissionChoices, modeChoices[1:]) {
		all = append(all, object{"id": c.Value, "name": c.Name, "description": c.Description})
	}
	return all
}

func currentMode(s reins.Settings) string {
	if s.Mode == reins.ModeAgent {
		return string(s.Permission)
	}
	return string(s.Mode)
}
