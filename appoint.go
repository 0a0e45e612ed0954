package reins

import (
	"cmp"
	"context"

	"github.com/reins/reins/internal/expert"
)

// appoint keeps the expert or team that s names for later runs. If it is a new
// one, the session moves to its harness and model, unless s chooses others. Only
// the harness is stored, so that the rest follows the file.
func (rt *Runtime) appoint(ctx context.Context, dir string, v *saved, s Settings) error {
	switch {
	case s.Expert+s.Team == "", s.sameRole(v.Settings):
	case !s.hasRole():
		v.Expert, v.Team = "", ""
	default:
		r, err := rt.findRole(ctx, dir, expert.Set{}, s)
		if err != nil {
			return err
		}
		if s.Harness == "" && r.Harness != "" {
			if _, err := rt.harness(r.Harness); err != nil {
				return r.refuse(err)
			}
		}
		v.Expert, v.Team = s.Expert, s.Team
		v.choose(Settings{Harness: cmp.Or(s.Harness, r.Harness)})
		if r.suits(v.Harness) && r.Model != "" {
			v.Model = ""
		}
		if r.suits(v.Harness) && r.Effort != "" {
			v.Effort = ""
		}
	}
	v.choose(s)
	return nil
}

// appointed returns the settings of a new session, with its expert's harness if they name none.
func (rt *Runtime) appointed(ctx context.Context, dir string, s Settings) (Settings, error) {
	v := saved{Settings: s}
	v.Expert, v.Team = "", ""
	err := rt.appoint(ctx, dir, &v, s)
	return v.Settings, err
}

// changes returns the choices in which s differs from was. A new expert takes the
// place of a team, and a new team that of an expert.
func (s Settings) changes(was Settings) Settings {
	changed := func(now, then string) string {
		if now == then {
			return ""
		}
		return now
	}
	picked := Settings{
		Expert: changed(s.Expert, was.Expert), Team: changed(s.Team, was.Team),
		Harness: changed(s.Harness, was.Harness), Model: changed(s.Model, was.Model), Effort: changed(s.Effort, was.Effort),
	}
	if s.Expert+s.Team == "" && was.hasRole() {
		picked.Expert = expert.None
	}
	return picked
}
