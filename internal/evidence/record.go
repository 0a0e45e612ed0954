// Package evidence keeps what probes found, and weighs drivers' claims against it.
package evidence

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/reins/reins/driver"
)

// format numbers the layout of a record. A field that older readers can ignore
// does not change it.
const format = 1

// Platform is this program's, as records name it.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// A Record is what probes of one kind found on one version of a harness.
type Record struct {
	Format  int    `json:"format"`
	Harness string `json:"harness"`
	Driver  string `json:"driver"`
	// Version is as the harness reports it, and empty if it does not.
	Version string `json:"version"`
	// Pinned, in shipped evidence, is the version of the package that was run.
	Pinned   string `json:"pinned,omitzero"`
	Platform string `json:"platform"`
	// Live is set if the model was a real one. Model is the latest to have answered, if that is known.
	Live  bool   `json:"live,omitzero"`
	Model string `json:"model,omitzero"`

	Findings []Finding `json:"findings"`
}

// A Finding is the outcome of one feature's check.
type Finding struct {
	Feature      driver.Feature `json:"feature"`
	Date         string         `json:"date"`
	Stage        driver.Stage   `json:"stage"`
	Observations []string       `json:"observations,omitzero"`
	// Violation says how the claim was broken, if it was.
	Violation string `json:"violation,omitzero"`
	// Picks is set for a feature in which a real model chooses among several things.
	Picks *Picks `json:"picks,omitzero"`
}

// Picks counts what a model chose first, over several tasks.
type Picks struct {
	Right int `json:"right"`
	Wrong int `json:"wrong"`
	None  int `json:"none"`
}

func (p Picks) String() string {
	return fmt.Sprintf("the right one in %d of %d tasks (a wrong one in %d, none in %d)", p.Right, p.Right+p.Wrong+p.None, p.Wrong, p.None)
}

// NewRecord returns one with no findings, for this platform.
func NewRecord(harness, driverName, version string) *Record {
	return &Record{Format: format, Harness: harness, Driver: driverName, Version: version, Platform: Platform}
}

// NewFinding returns one of today's.
func NewFinding(f driver.Feature, stage driver.Stage, observations []string, violation error) Finding {
	found := Finding{Feature: f, Date: time.Now().UTC().Format(time.DateOnly), Stage: stage, Observations: observations}
	if violation != nil {
		found.Violation = violation.Error()
	}
	return found
}

// Held reports whether the feature was seen to have its effect.
func (f Finding) Held() bool { return f.Stage == driver.Executed && f.Violation == "" }

// Find returns the finding on a feature. A nil record has none.
func (r *Record) Find(feature driver.Feature) (_ Finding, found bool) {
	if r != nil {
		if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Feature == feature }); i >= 0 {
			return r.Findings[i], true
		}
	}
	return Finding{}, false
}

// Violations returns the findings that have one.
func (r *Record) Violations() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Violation == "" })
}

// Demand makes it a violation for f to fall short of what r has. A nil record demands nothing.
func (r *Record) Demand(f Finding) Finding {
	if before, _ := r.Find(f.Feature); before.Held() && f.Stage != driver.Executed && f.Violation == "" {
		f.Violation = fmt.Sprintf("its check got no further than %q, and reached %q on version %s", f.Stage, before.Stage, r.Version)
	}
	return f
}

// over returns r in the catalogue's order, with the findings that only an earlier
// record has, if that is about the same program.
func (r Record) over(earlier *Record) Record {
	if earlier == nil || earlier.Driver != r.Driver || earlier.Version != r.Version || earlier.Platform != r.Platform {
		earlier = &Record{}
	}
	r.Model = cmp.Or(r.Model, earlier.Model) // no prompt may have been sent
	var merged []Finding
	for _, feature := range Features() {
		if f, found := r.Find(feature); found {
			merged = append(merged, f)
		} else if f, found := earlier.Find(feature); found {
			merged = append(merged, f)
		}
	}
	r.Findings = merged
	return r
}

// Features returns the catalogue without its groups.
func Features() (all []driver.Feature) {
	for _, group := range driver.Catalogue() {
		all = append(all, group.Features...)
	}
	return all
}

var errNewer = errors.New("a newer Reins wrote it")

func parse(text string) (*Record, error) {
	var head struct{ Format int } // a later format may have changed any other field
	if err := json.Unmarshal([]byte(text), &head); err != nil {
		return nil, fmt.Errorf("it is damaged (%w)", err)
	}
	if head.Format > format {
		return nil, fmt.Errorf("%w, in format %d, and this one reads format %d", errNewer, head.Format, format)
	}
	var r Record
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return nil, fmt.Errorf("it is damaged (%w)", err)
	}
	if r.Format != format || r.Driver == "" || r.Platform == "" {
		return nil, errors.New("it is damaged (it lacks its format, driver or platform)")
	}
	for _, f := range r.Findings {
		if !slices.Contains([]driver.Stage{driver.Materialized, driver.Discovered, driver.Executed}, f.Stage) {
			return nil, fmt.Errorf("it is damaged (%s has the unknown stage %q)", f.Feature, f.Stage)
		}
	}
	return &r, nil
}
