package policy

import (
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A Judgement says what a leak means for a run.
type Judgement int

// The judgements, from best to worst.
const (
	Harmless Judgement = iota // the gate would allow it anyway
	Leaky                     // something is not asked: run, with a notice
	Broken                    // a promise is not kept: refuse, unless best effort
)

func (j Judgement) String() string { return [...]string{"harmless", "leaky", "broken"}[j] }

// Judge weighs a way around the gate against what p promises.
func (p Policy) Judge(leak driver.Leak) Judgement {
	worst := Harmless
	for _, kind := range leak.Kinds {
		switch {
		case p.breaksMode(kind, leak.Programs), p.breaksRule(kind, leak.Programs), kind == event.Other && p.Only != nil:
			return Broken
		case p.Permission == driver.Auto, p.Confined && kind == event.Edit:
		case kind == event.Edit || !slices.Contains(p.Allow, Rule{Kind: kind}): // no rule covers every edit
			worst = Leaky
		}
	}
	return worst
}

func (p Policy) breaksMode(kind event.Kind, lookOnly []string) bool {
	switch p.Permission {
	case driver.NoShell:
		return kind == event.Shell || kind == event.Edit
	case driver.ReadOnly:
		return !p.Confined && (kind == event.Edit || kind == event.Other || kind == event.Shell && len(lookOnly) == 0)
	default:
		return false
	}
}

func (p Policy) breaksRule(kind event.Kind, lookOnly []string) bool {
	return slices.ContainsFunc(p.Deny, func(r Rule) bool {
		switch {
		case kind != event.Shell:
			return r.Kind == kind
		case r.Kind == event.Read:
			return true
		case len(lookOnly) == 0:
			return r.Kind == event.Shell || r.Kind == event.Edit
		}
		return r.Kind == event.Shell && slices.ContainsFunc(lookOnly, func(program string) bool {
			return r.Pattern == "" || parseScript(program+" $arguments").hitBy(r.Pattern)
		})
	})
}
