package reins

import (
	"cmp"
	"math"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/policy"
)

// A Permission is a promise about side effects, the same on every harness.
type Permission = driver.Permission

// The permission modes.
const (
	Ask      = driver.Ask      // edits, commands and fetches need an approval or an allow rule
	Auto     = driver.Auto     // all but deny rules goes ahead
	NoShell  = driver.NoShell  // no command runs, and edits ask
	ReadOnly = driver.ReadOnly // no file of the user's changes
)

// A Mode is the kind of work that is asked for.
type Mode string

// The modes. ModePlan and ModeAnswer are read-only, whatever the permission.
const (
	ModeAgent  Mode = "agent"
	ModePlan   Mode = "plan"
	ModeAnswer Mode = "answer"
)

// NoExpert, as [Settings.Expert], gives up the expert or team that a session has.
const NoExpert = expert.None

// Settings say how runs are done. What is left empty comes from config.
type Settings struct {
	// Expert or Team names the file, in .reins or the home, of who does the work. It stays
	// chosen until another is, or [NoExpert]. The settings here beat its file.
	Expert string `json:"expert,omitzero"`
	Team   string `json:"team,omitzero"`

	Harness string `json:"harness,omitzero"`
	// Model and Effort are in the harness's own words.
	Model  string `json:"model,omitzero"`
	Effort string `json:"effort,omitzero"`

	// Fallback are the harnesses that carry a run on, in order, when its own meets
	// a rate limit, an overload or a lost login. An empty list that is not nil
	// switches off those of the session and of config, and their waiting too.
	Fallback []string `json:"fallback,omitzero"`
	// WaitForReset waits for the first harness to cool down when none is left.
	WaitForReset bool `json:"wait_for_reset,omitzero"`
	// MaxCost, in US dollars, and MaxTokens stop a run that has used as much,
	// counting its subagents. Zero is no limit.
	MaxCost   float64 `json:"max_cost_usd,omitzero"`
	MaxTokens int64   `json:"max_tokens,omitzero"`

	Permission Permission `json:"permission,omitzero"`
	Mode       Mode       `json:"mode,omitzero"`
	// Allow and Deny are rules of the form KIND or KIND:PATTERN. Deny wins.
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitzero"`
	// AddDirs widen the workspace.
	AddDirs []string `json:"add_dirs,omitzero"`
	// Trust lets the project's hooks, plugins and MCP commands run.
	Trust bool `json:"trust,omitzero"`
	// BestEffort runs even where the harness cannot keep the permission, a deny rule
	// or a limit on cost or tokens.
	BestEffort bool `json:"best_effort,omitzero"`
	// Exact, if set, keeps config and the project from adding to these rights.
	Exact *ExactRights `json:"exact,omitzero"`

	// Instructions are added to the harness's own.
	Instructions string `json:"instructions,omitzero"`
	// NoUserConfig leaves out the user's harness settings, but not their login.
	NoUserConfig bool `json:"no_user_config,omitzero"`
	// NativeTools keeps the harness's own tools for plans, questions, subagents,
	// skills and tool search beside the hub's.
	NativeTools bool `json:"native_tools,omitzero"`
	// Raw logs each of the harness's messages as it came, as well.
	Raw bool `json:"raw,omitzero"`
}

// Defaults returns the settings that config gives a session which has none. Its
// Harness is empty if the first that is ready would be taken.
func (rt *Runtime) Defaults() Settings {
	file := rt.config
	return Settings{
		Harness: file.DefaultHarness, Permission: cmp.Or(file.Permission, Ask), Mode: ModeAgent,
		Fallback: slices.Clone(file.Fallback), WaitForReset: file.WaitForReset,
		Allow: slices.Clone(file.Allow), Deny: slices.Clone(file.Deny),
	}
}

// over lays s over base: values and fallbacks replace, and rules, folders and switches add.
func (s Settings) over(base Settings) Settings {
	if s.Fallback == nil {
		s.Fallback = base.Fallback
	} else if len(s.Fallback) == 0 {
		base.WaitForReset = false
	}
	if s.Expert+s.Team == "" {
		s.Expert, s.Team = base.Expert, base.Team
	}
	return Settings{
		Expert:       s.Expert,
		Team:         s.Team,
		Fallback:     s.Fallback,
		WaitForReset: s.WaitForReset || base.WaitForReset,
		MaxCost:      cmp.Or(s.MaxCost, base.MaxCost),
		MaxTokens:    cmp.Or(s.MaxTokens, base.MaxTokens),
		Harness:      cmp.Or(s.Harness, base.Harness),
		Model:        cmp.Or(s.Model, base.Model),
		Effort:       cmp.Or(s.Effort, base.Effort),
		Permission:   cmp.Or(s.Permission, base.Permission),
		Mode:         cmp.Or(s.Mode, base.Mode),
		Allow:        slices.Concat(base.Allow, s.Allow),
		Deny:         slices.Concat(base.Deny, s.Deny),
		AddDirs:      slices.Concat(base.AddDirs, s.AddDirs),
		Trust:        s.Trust || base.Trust,
		BestEffort:   s.BestEffort || base.BestEffort,
		Exact:        cmp.Or(s.Exact, base.Exact),
		Instructions: cmp.Or(s.Instructions, base.Instructions),
		NoUserConfig: s.NoUserConfig || base.NoUserConfig,
		NativeTools:  s.NativeTools || base.NativeTools,
		Raw:          s.Raw || base.Raw,
	}
}

// check returns s with its folders made absolute, or what is wrong with it.
func (rt *Runtime) check(s Settings) (_ Settings, err error) {
	if s.Expert != "" && s.Team != "" {
		return s, invalid("both an expert and a team are named; keep one, as a team has its own lead")
	}
	s.Expert, s.Team = cmp.Or(expert.Name(s.Expert), s.Expert), cmp.Or(expert.Name(s.Team), s.Team)
	if s.Harness != "" {
		if _, err := rt.harness(s.Harness); err != nil {
			return s, err
		}
	}
	if s.Fallback, err = rt.checkFallback(s.Fallback); err != nil {
		return s, err
	}
	if !(s.MaxCost >= 0 && s.MaxCost <= math.MaxFloat64) || s.MaxTokens < 0 {
		return s, invalid("a limit on cost or tokens must be a number above zero, or zero for none")
	}
	if s.Permission != "" {
		if s.Permission, err = policy.ParsePermission(string(s.Permission)); err != nil {
			return s, invalidError{err}
		}
	}
	if !slices.Contains([]Mode{"", ModeAgent, ModePlan, ModeAnswer}, s.Mode) {
		return s, invalid("unknown mode %q; use %s, %s or %s", s.Mode, ModeAgent, ModePlan, ModeAnswer)
	}
	if _, err := policy.ParseRules(slices.Concat(s.Allow, s.Deny)...); err != nil {
		return s, invalidError{err}
	}
	if err := s.Exact.check(); err != nil {
		return s, err
	}
	s.AddDirs = slices.Clone(s.AddDirs)
	for i, dir := range s.AddDirs {
		if s.AddDirs[i], err = folder(dir); err != nil {
			return s, err
		}
	}
	return s, nil
}

// saved are a session's settings as they are stored.
type saved struct {
	Settings
	// Left remembers the model and effort of the harnesses that it has left.
	Left map[string]choice `json:"left,omitzero"`
	// MCP is no setting, as settings are shown and it may hold secrets.
	MCP map[string]config.MCP `json:"mcp,omitzero"`
}

type choice struct {
	Model  string `json:"model,omitzero"`
	Effort string `json:"effort,omitzero"`
}

// choose keeps the harness, model and effort of s for later runs. A model never
// goes with the session to another harness.
func (v *saved) choose(s Settings) {
	if s.Harness != "" && s.Harness != v.Harness {
		if v.Left == nil {
			v.Left = map[string]choice{}
		}
		if v.Harness != "" {
			v.Left[v.Harness] = choice{v.Model, v.Effort}
		}
		v.Harness, v.Model, v.Effort = s.Harness, v.Left[s.Harness].Model, v.Left[s.Harness].Effort
	}
	v.Model, v.Effort = cmp.Or(s.Model, v.Model), cmp.Or(s.Effort, v.Effort)
}
