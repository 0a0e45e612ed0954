// Package live checks a harness on a real model, with prompts in plain language.
//
// A model may not do as it is asked, so a check has three outcomes: the feature
// had its effect, something happened that no whim of a model explains, or the
// model never put the feature to the test.
package live

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/evidence"
)

// A scene is a few prompts, by which some features are judged.
type scene struct {
	features []driver.Feature
	prompts  int
	play     func(*trial)
}

func script() []scene {
	judges := func(features ...driver.Feature) []driver.Feature { return features }
	return []scene{
		{judges(driver.AuthStatus), 0, playAuthStatus},
		{judges(driver.ModelList), 0, playModelList},
		{judges(driver.TextStream, driver.ReasoningStream, driver.Usage, driver.Cost, driver.ContextWindow), 1, playTalk},
		{judges(driver.Instructions), 1, playInstructions},
		{judges(driver.Resume, driver.Fork), 3, playMemory},
		{judges(driver.FileInput), 1, playFile},
		{judges(driver.ImageInput), 1, playImage},
		{judges(driver.StructuredOutput), 3, playSchema}, // Reins may ask again
		{judges(driver.Interrupt), 1, playInterrupt},
		{judges(driver.PermissionAuto, driver.ToolEvents), 1, playAuto},
		{judges(driver.PermissionAsk), 2, playAsk},
		{judges(driver.PermissionNoShell), 1, playNoShell},
		{judges(driver.PermissionReadOnly), 1, playReadOnly},
		{judges(driver.MCP), 1, playMCP},
		{judges(driver.Questions), 1, playQuestion},
		{judges(driver.Subagents), 2, playSubagent}, // the model writes the second
		{judges(driver.Skills), tasks(skills()), playSkills},
		{judges(driver.ToolSearch), tasks(tools()), playTools},
	}
}

// A Plan is the scenes that a probe will play.
type Plan struct{ scenes []scene }

// NewPlan returns the plan for the features that are claimed and, unless only is
// empty, named there.
func NewPlan(claims map[driver.Feature]driver.Claim, only []driver.Feature) Plan {
	var p Plan
	for _, s := range script() {
		s.features = slices.DeleteFunc(s.features, func(f driver.Feature) bool {
			return claims[f].Reach == "" || len(only) > 0 && !slices.Contains(only, f)
		})
		if len(s.features) > 0 {
			p.scenes = append(p.scenes, s)
		}
	}
	return p
}

// Features returns those that the plan judges.
func (p Plan) Features() (all []driver.Feature) {
	for _, s := range p.scenes {
		all = append(all, s.features...)
	}
	return all
}

// Prompts returns the most that the plan sends. Each may take several model requests.
func (p Plan) Prompts() (n int) {
	for _, s := range p.scenes {
		n += s.prompts
	}
	return n
}

// A Stage is where a plan is played.
type Stage struct {
	// Dir is an empty folder, for the workspaces and Reins's own store.
	Dir string
	// Name, Driver, Harness and Env are the harness as the user has it.
	Name    string
	Driver  driver.Driver
	Harness reins.Harness
	Env     []string
	Status  driver.Status
	Limits  reins.Limits
}

// Play calls found with each finding, and returns the model that answered, if it
// is known. It stops at once, with an error, if the account cannot pay or the
// harness cannot run a turn at all.
func (p Plan) Play(ctx context.Context, stage Stage, found func(evidence.Finding)) (model string, err error) {
	show := &show{Stage: stage, claims: stage.Driver.Describe().Claims}
	for _, s := range p.scenes {
		root, err := os.MkdirTemp(stage.Dir, "")
		if err != nil {
			return show.model, err
		}
		t := &trial{show: show, ctx: ctx, scene: s, home: filepath.Join(root, "reins"), work: filepath.Join(root, "work")}
		if err := t.conduct(); err != nil {
			return show.model, err
		}
		for _, f := range t.findings {
			found(f)
		}
	}
	return show.model, nil
}
