package evidence

import (
	"fmt"
	"slices"

	"github.com/reins/reins/driver"
)

// Relay returns s with the answers of a harness under another server, each no
// better than the claim of the link to it.
func (s Sheet) Relay(link map[driver.Feature]driver.Claim, there Sheet) Sheet {
	s.Title, s.Features, s.Problems = fmt.Sprintf("%s, under another server", there.Title), slices.Clone(s.Features), there.Problems
	s.Notes = append([]string{fmt.Sprintf("The answers and their evidence are the other server's, for its harness %s, less what the link does not carry. "+
		"Its files, instruction files, hub tools and sandbox are used, and not this machine's.", there.Harness)}, there.Notes...)
	for i, own := range s.Features {
		claim := link[own.Feature]
		if claim.Reach == "" {
			continue
		}
		at := slices.IndexFunc(there.Features, func(e Entry) bool { return e.Feature == own.Feature })
		if at < 0 {
			s.Features[i].Answer = driver.Claim{Limit: "the other server does not know this feature"}.Answer("")
			continue
		}
		s.Features[i] = weaken(there.Features[at], claim)
		s.Features[i].Group = own.Group
	}
	return s
}

func weaken(e Entry, link driver.Claim) Entry {
	if e.Status != driver.Supported && e.Status != driver.Degraded {
		return e
	}
	if link.Reach == driver.StandIn {
		e.Reach, e.Watch = link.Reach, link.Watch
	}
	switch {
	case link.Limit == "":
	case e.Reason == "":
		e.Status, e.Reason = driver.Degraded, link.Limit
	default:
		e.Reason += "; " + link.Limit
	}
	return e
}
