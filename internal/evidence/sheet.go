package evidence

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/reins/reins/driver"
)

// A Library is all the evidence at hand. It reads a file only when asked for it.
type Library struct {
	// Shipped has a record for each driver's pinned harness.
	Shipped fs.FS
	// Own has those of the user's probes. Empty is none.
	Own Folder
}

// Pinned returns the shipped record of a driver, or nil if there is none.
func (l Library) Pinned(driverName string) (*Record, error) {
	r, err := read(l.Shipped, fileName(driverName, false))
	if err != nil {
		return nil, fmt.Errorf("the evidence that ships for %s is ignored: %w. Reinstall Reins", driverName, err)
	}
	return r, nil
}

// A Source says whose evidence is.
type Source string

// The sources of evidence.
const (
	Shipped Source = "shipped" // the conformance suite, on the pinned harness
	Probed  Source = "probe"   // the same suite, run by the user
	Live    Source = "live"    // the user's probe with a real model
)

// A Sheet answers every feature for one harness.
type Sheet struct {
	Harness string `json:"harness"`
	Driver  string `json:"driver"`
	Title   string `json:"title"`
	// Version is the installed one, if that is known.
	Version  string  `json:"version,omitzero"`
	Features []Entry `json:"features"`
	// Notes point out evidence that is for another version or platform, and
	// Problems files that could not be used.
	Notes    []string `json:"notes,omitzero"`
	Problems []string `json:"problems,omitzero"`
}

// An Entry is a claim, weighed against the evidence that counts.
type Entry struct {
	Feature driver.Feature `json:"feature"`
	Group   string         `json:"group"`
	driver.Answer
	// Watch says where a native version of a stand-in would turn up.
	Watch    string    `json:"watch,omitzero"`
	Evidence *Evidence `json:"evidence,omitzero"`
}

// Evidence is a finding, with where it is from.
type Evidence struct {
	Source   Source `json:"source"`
	Version  string `json:"version"`
	Platform string `json:"platform"`
	Finding
}

// Violated reports whether a probe saw the claim broken.
func (e Entry) Violated() bool { return e.Evidence != nil && e.Evidence.Violation != "" }

// Pending reports whether the feature is claimed, and no check has had its say.
func (e Entry) Pending() bool {
	return e.Status == driver.Degraded && (e.Evidence == nil || e.Reason == pending)
}

// pending is the reason that [driver.Claim.Answer] gives without evidence.
const pending = "evidence pending"

// Sheet weighs the claims of a harness. Version is the installed one, or empty.
func (l Library) Sheet(harness string, about driver.Description, version string) Sheet {
	s := Sheet{Harness: harness, Driver: about.Name, Title: about.Title, Version: version}
	records := map[Source]*Record{}
	keep := func(source Source, r *Record, err error) {
		if err != nil {
			s.Problems = append(s.Problems, err.Error())
		} else if r != nil && r.Driver == about.Name { // config may have given the name to another
			records[source] = r
		}
	}
	r, err := l.Pinned(about.Name)
	keep(Shipped, r, err)
	if l.Own != "" {
		r, err = l.Own.Load(harness, false)
		keep(Probed, r, err)
		r, err = l.Own.Load(harness, true)
		keep(Live, r, err)
	}
	for _, group := range driver.Catalogue() {
		for _, feature := range group.Features {
			entry := weigh(about.Claims[feature], choose(records, feature))
			entry.Feature, entry.Group = feature, group.Name
			s.Features = append(s.Features, entry)
		}
	}
	for _, source := range s.Sources() {
		s.compare(source, records[source])
	}
	return s
}

// choose returns the evidence that counts: a violation, or else the user's own
// before the shipped. A real model that did not play along overrides nothing.
func choose(records map[Source]*Record, feature driver.Feature) *Evidence {
	from := func(source Source) *Evidence {
		r := records[source]
		if f, found := r.Find(feature); found {
			return &Evidence{source, r.Version, r.Platform, f}
		}
		return nil
	}
	probed, live, shipped := from(Probed), from(Live), from(Shipped)
	var chosen *Evidence
	switch {
	case live == nil:
		return cmp.Or(probed, shipped)
	case live.Violation != "", live.Held() && (probed == nil || !probed.Held() && probed.Violation == ""):
		chosen = live
	default:
		chosen = cmp.Or(probed, shipped, live)
	}
	chosen.Picks = live.Picks // only a real model has any
	return chosen
}

func weigh(claim driver.Claim, e *Evidence) Entry {
	entry := Entry{Answer: claim.Answer(""), Watch: claim.Watch, Evidence: e}
	switch {
	case e == nil && claim.Reach != "" && claim.Limit != "":
		entry.Reason = pending + "; " + claim.Limit
	case e == nil:
	case e.Violation != "":
		entry.Status, entry.Reason = driver.Unsupported, "a probe saw it fail: "+e.Violation
	default:
		entry.Answer = claim.Answer(e.Stage)
	}
	return entry
}

// Sources returns those that the sheet's answers rest on.
func (s Sheet) Sources() []Source {
	return slices.DeleteFunc([]Source{Probed, Live, Shipped}, func(source Source) bool {
		return !slices.ContainsFunc(s.Features, func(e Entry) bool { return e.Evidence != nil && e.Evidence.Source == source })
	})
}

// compare notes how a record's harness differs from the one here.
func (s *Sheet) compare(source Source, r *Record) {
	whose := map[Source]string{Shipped: "The shipped evidence", Probed: "Your probe", Live: "Your live probe"}[source]
	if s.Version != "" && r.Version != "" && r.Version != s.Version {
		s.Notes = append(s.Notes, fmt.Sprintf("%s is of version %s, and you have %s.", whose, r.Version, s.Version))
	}
	if r.Platform != Platform {
		s.Notes = append(s.Notes, fmt.Sprintf("%s is from %s, and this is %s.", whose, r.Platform, Platform))
	}
}
