package runner

import (
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/policy"
)

// Rights are what a run may do. A subagent inherits them.
type Rights struct {
	Permission   driver.Permission `json:"permission"`
	Allow        []string          `json:"allow,omitzero"`
	Deny         []string          `json:"deny,omitzero"`
	Only         policy.Only       `json:"only,omitzero"`
	Safe         []string          `json:"safe,omitzero"`
	Dirs         []string          `json:"dirs,omitzero"`
	Trust        bool              `json:"trust,omitzero"`
	BestEffort   bool              `json:"best_effort,omitzero"`
	NoUserConfig bool              `json:"no_user_config,omitzero"`
	// Exact keeps the project's trust and grants from adding to these.
	Exact bool `json:"exact,omitzero"`
	// NoLeaks refuses a harness that edits or runs commands unasked.
	NoLeaks bool `json:"no_leaks,omitzero"`
}

// Trusts reports whether the project's hooks and commands may run, given whether it is trusted.
func (r Rights) Trusts(project bool) bool { return r.Trust || project && !r.Exact }

// Narrowed returns the rights of a read-only subagent. No person chose that mode
// for it, so it gets no sandboxed shell where a command would have been asked about.
func (r Rights) Narrowed() Rights {
	if r.Permission == driver.Ask {
		r.Permission = driver.NoShell
	}
	return r.readOnly()
}

// readOnly returns r without the right to change anything.
func (r Rights) readOnly() Rights {
	if r.Permission == driver.NoShell { // which a read-only shell would loosen
		r.Deny = append(slices.Clip(r.Deny), string(event.Shell))
	}
	r.Permission = driver.ReadOnly
	return r
}

// Under returns r held to the permission p as well, and whether p would allow more.
func (r Rights) Under(p driver.Permission) (_ Rights, raises bool) {
	switch {
	case p == "", p == r.Permission:
	case p == driver.ReadOnly:
		return r.Narrowed(), false
	case p == driver.NoShell && r.Permission == driver.ReadOnly:
		r.Deny = append(slices.Clip(r.Deny), string(event.Shell))
		return r, true
	case p == driver.NoShell, r.Permission == driver.Auto:
		r.Permission = p
	default:
		return r, true
	}
	return r, false
}

// Using returns r with nothing but those tools, each a kind of action or other:PATTERN.
func (r Rights) Using(tools []policy.Rule) Rights {
	for _, kind := range []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch} {
		if !slices.Contains(tools, policy.Rule{Kind: kind}) {
			r.Deny = append(slices.Clip(r.Deny), string(kind))
		}
	}
	if !slices.Contains(tools, policy.Rule{Kind: event.Other}) {
		r.Only = r.Only.And(tools)
	}
	return r
}
