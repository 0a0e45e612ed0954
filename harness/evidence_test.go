package harness_test

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/textfile"
)

const featuresPage = "../docs/features.md"

var (
	library = evidence.Library{Shipped: harness.Evidence()}
	// updating is set by "make evidence" and "make features".
	updating = os.Getenv("REINS_TEST_UPDATE") != ""
)

// holdToEvidence requires a real harness to reach the stages that its shipped
// evidence has, or else replaces that.
func holdToEvidence(t *testing.T, d driver.Driver, report drivertest.Report) {
	about := d.Describe()
	report = slices.DeleteFunc(slices.Clone(report), func(r drivertest.Result) bool { return r.Stage == "" })
	if updating {
		ship(t, d, report)
		return
	}
	shipped, err := library.Pinned(about.Name)
	if err != nil {
		t.Fatal(err)
	}
	stages := []driver.Stage{driver.Materialized, driver.Discovered, driver.Executed}
	for _, r := range report {
		if f, _ := shipped.Find(r.Feature); slices.Index(stages, r.Stage) < slices.Index(stages, f.Stage) {
			t.Errorf("%s got to %q, but its shipped evidence has %q; mend it, or run: make evidence HARNESS=%s", r.Feature, r.Stage, f.Stage, about.Name)
		}
	}
}

func ship(t *testing.T, d driver.Driver, report drivertest.Report) {
	about, bed := d.Describe(), testbed.New(t)
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{d}})
	statuses, err := r.Probe(r.Ctx, about.Name)
	if err != nil {
		t.Fatal(err)
	}
	record, redactor := evidence.NewRecord(about.Name, about.Name, statuses[0].Version), evidence.NewRedactor(nil)
	record.Pinned = about.Package.Version
	for _, r := range report {
		record.Findings = append(record.Findings, redactor.Finding(evidence.NewFinding(r.Feature, r.Stage, r.Observations, r.Violation)))
	}
	folder := evidence.Folder("evidence")
	if os.Getenv("REINS_TEST_FEATURES") == "" { // nothing earlier is to be kept
		_ = os.Remove(folder.Path(about.Name, false))
	}
	if _, err := folder.Save(record); err != nil {
		t.Fatal(err)
	}
}

func TestShippedEvidenceIsOfThePinnedVersions(t *testing.T) {
	files, err := fs.Glob(library.Shipped, "*")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range harness.All() {
		about := d.Describe()
		files = slices.DeleteFunc(files, func(name string) bool { return name == about.Name+".json" })
		r, err := library.Pinned(about.Name)
		switch {
		case err != nil:
			t.Error(err)
		case r == nil && about.Package.Name != "" && about.Claims[driver.OwnEndpoint].Reach != "" && !updating:
			t.Errorf("%s ships no evidence; run: make evidence HARNESS=%[1]s", about.Name)
		case r == nil:
		case r.Pinned == "" || r.Pinned != about.Package.Version:
			t.Errorf("%s is pinned at %q, but its evidence is of %q; run: make evidence HARNESS=%[1]s", about.Name, about.Package.Version, r.Pinned)
		case len(r.Violations()) > 0:
			t.Errorf("the evidence of %s has violations: %+v", about.Name, r.Violations())
		}
	}
	if len(files) > 0 {
		t.Errorf("harness/evidence has %q, of no driver", files)
	}
}

func TestFeaturesPageIsCurrent(t *testing.T) {
	want := library.Page(harness.All())
	if updating {
		if err := os.WriteFile(featuresPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := textfile.Read(featuresPage); err != nil || got != want {
		t.Errorf("docs/features.md is stale or missing (%v); run: make features", err)
	}
}
