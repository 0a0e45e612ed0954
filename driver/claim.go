package driver

import "cmp"

// Reach says who provides a feature.
type Reach string

// The providers of a feature.
const (
	Native  Reach = "native"   // the harness
	Runtime Reach = "runtime"  // Reins, by design
	StandIn Reach = "stand_in" // Reins, until the harness can
)

// A Claim is what a driver says of one feature. It cannot say "supported":
// that takes evidence, which [Claim.Answer] weighs.
type Claim struct {
	// Reach is empty when nobody provides the feature.
	Reach Reach
	// Limit says how the feature falls short or, with no Reach, why it is absent.
	Limit string
	// Watch says where a native version of a stand-in would turn up.
	Watch string
	// NotApplicable marks an absent feature that would mean nothing here.
	NotApplicable bool
}

// A Stage is how far a check of a feature got on the real CLI.
type Stage string

// The stages of evidence, in order.
const (
	Materialized Stage = "materialized" // what the feature needs was put in place
	Discovered   Stage = "discovered"   // the harness took it up
	Executed     Stage = "executed"     // it had its effect
)

// Support is the standing of a feature.
type Support string

// The standings of a feature.
const (
	Supported     Support = "supported"
	Degraded      Support = "degraded"
	Unsupported   Support = "unsupported"
	NotApplicable Support = "not_applicable"
)

// An Answer is a claim, weighed against evidence.
type Answer struct {
	Status Support `json:"status"`
	Reach  Reach   `json:"reach,omitzero"`
	// Reason is given for every status but Supported.
	Reason string `json:"reason,omitzero"`
}

// Answer weighs c against the stage that the conformance suite reached on the
// real CLI, which is empty if it has not run there.
func (c Claim) Answer(evidence Stage) Answer {
	switch {
	case c.NotApplicable:
		return Answer{Status: NotApplicable, Reason: c.Limit}
	case c.Reach == "":
		return Answer{Status: Unsupported, Reason: cmp.Or(c.Limit, "the driver does not claim it")}
	case c.Limit != "":
		return Answer{Degraded, c.Reach, c.Limit}
	case evidence != Executed:
		return Answer{Degraded, c.Reach, "evidence pending"}
	}
	return Answer{Status: Supported, Reach: c.Reach}
}
