package acpagent

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins"
)

type setOptionRequest struct {
	ID     string `json:"sessionId"`
	Option string `json:"configId"`
	Value  string `json:"value"`
}

func (a *agent) setOption(ctx context.Context, r setOptionRequest) (any, error) {
	s, err := a.session(r.ID)
	if err != nil {
		return nil, err
	}
	if err := s.choose(ctx, r.Option, r.Value); err != nil {
		return nil, err
	}
	options, err := s.options(ctx)
	return sequel{object{"configOptions": options}, func() {
		// The editor now has these, even if an update with newer ones overtook them.
		s.telling.Lock()
		s.told.options = options
		s.telling.Unlock()
		s.nudge()
	}}, err
}

type setModeRequest struct {
	ID   string `json:"sessionId"`
	Mode string `json:"modeId"`
}

func (a *agent) setMode(ctx context.Context, r setModeRequest) (any, error) {
	s, err := a.session(r.ID)
	if err != nil {
		return nil, err
	}
	if err := among("mode", r.Mode, slices.Concat(permissionChoices, modeChoices)); err != nil {
		return nil, err
	}
	if err := s.Configure(ctx, func(v *reins.Settings) {
		if v.Mode = reins.Mode(r.Mode); offers(permissionChoices, r.Mode) {
			v.Mode, v.Permission = reins.ModeAgent, reins.Permission(r.Mode)
		}
	}); err != nil {
		return nil, err
	}
	s.warnOfRun()
	return object{}, s.publish(ctx)
}

func (s *session) options(ctx context.Context) ([]option, error) {
	info, err := s.Info(ctx)
	if err != nil {
		return nil, err
	}
	return s.agent.options(s.agent.inForce(info.Settings)), nil
}

// choose sets an option for the prompts to come.
func (s *session) choose(ctx context.Context, id, value string) error {
	switch id {
	case optionHarness:
		return s.chooseHarness(ctx, value)
	case optionModel:
		return s.chooseModel(ctx, value)
	case optionEffort:
		return s.chooseEffort(ctx, value)
	case optionPermission:
		return s.chooseRights(ctx, id, value, permissionChoices, func(v *reins.Settings) { v.Permission = reins.Permission(value) })
	case optionMode:
		return s.chooseRights(ctx, id, value, modeChoices, func(v *reins.Settings) { v.Mode = reins.Mode(value) })
	}
	return invalid("there is no option %q; use harness, model, effort, permission or mode", id)
}

func (s *session) chooseHarness(ctx context.Context, name string) error {
	if err := among(optionHarness, name, s.agent.harnessChoices()); err != nil {
		return err
	}
	if _, err := s.agent.Cast(ctx, name); err != nil {
		return err
	}
	if err := s.Configure(ctx, func(v *reins.Settings) { v.Harness = name }); err != nil {
		return err
	}
	s.agent.catalog.reconsider(name)
	s.warm(ctx, name)
	return nil
}

// chooseModel takes any name, as a harness takes more models than it lists. It
// drops an effort that the model is known not to have.
func (s *session) chooseModel(ctx context.Context, id string) error {
	return s.Configure(ctx, func(v *reins.Settings) {
		v.Model = setting(id)
		if m, ok := findModel(s.agent.catalog.models(v.Harness).models, v.Model); ok && !slices.Contains(m.Efforts, v.Effort) {
			v.Effort = ""
		}
	})
}

func (s *session) chooseEffort(ctx context.Context, level string) error {
	info, err := s.Info(ctx)
	if err != nil {
		return err
	}
	if levels := efforts(s.agent.catalog.models(info.Settings.Harness).models, info.Settings.Model); len(levels) > 0 {
		if err := among(optionEffort, level, effortChoices(levels)); err != nil {
			return err
		}
	}
	return s.Configure(ctx, func(v *reins.Settings) { v.Effort = setting(level) })
}

func (s *session) chooseRights(ctx context.Context, id, value string, choices []choice, change func(*reins.Settings)) error {
	if err := among(id, value, choices); err != nil {
		return err
	}
	if err := s.Configure(ctx, change); err != nil {
		return err
	}
	s.warnOfRun()
	return nil
}

// warnOfRun keeps a person from believing that they have reined in a run under way.
func (s *session) warnOfRun() {
	if s.prompting() {
		s.notice(s.ID(), warning, "The change holds from the next prompt. Stop this one if it should not go on as it began.")
	}
}

func setting(value string) string {
	if value = strings.TrimSpace(value); value == unset {
		return ""
	}
	return value
}

func among(what, value string, choices []choice) error {
	if offers(choices, value) {
		return nil
	}
	values := make([]string, len(choices))
	for i, c := range choices {
		values[i] = c.Value
	}
	return invalid("there is no %s %q; use one of %s", what, value, strings.Join(values, ", "))
}
