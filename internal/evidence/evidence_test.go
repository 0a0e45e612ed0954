package evidence

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
)

var toy = driver.Description{Name: "toy", Claims: map[driver.Feature]driver.Claim{
	driver.MCP:    {Reach: driver.Native},
	driver.Resume: {Reach: driver.Native},
	driver.Cost:   {Reach: driver.Native, Limit: "only in dollars"},
}}

func held(f driver.Feature) Finding     { return NewFinding(f, driver.Executed, nil, nil) }
func unproven(f driver.Feature) Finding { return NewFinding(f, driver.Discovered, nil, nil) }
func broken(f driver.Feature) Finding {
	return NewFinding(f, driver.Discovered, nil, errors.New("it broke"))
}

func record(version string, findings ...Finding) *Record {
	r := NewRecord("mine", "toy", version)
	r.Findings = findings
	return r
}

func live(r *Record) *Record { r.Live = true; return r }

func library(t *testing.T, shipped *Record, own ...*Record) Library {
	t.Helper()
	files := fstest.MapFS{}
	if shipped != nil {
		data, _ := json.Marshal(shipped)
		files["toy.json"] = &fstest.MapFile{Data: data}
	}
	l := Library{Shipped: files, Own: Folder(filepath.Join(t.TempDir(), "evidence"))}
	for _, r := range own {
		if _, err := l.Own.Save(r); err != nil {
			t.Fatal(err)
		}
	}
	return l
}

func entry(s Sheet, f driver.Feature) Entry {
	for _, e := range s.Features {
		if e.Feature == f {
			return e
		}
	}
	return Entry{}
}

func TestWhichEvidenceCounts(t *testing.T) {
	const f = driver.MCP
	ok, other := record("1", held(f)), record("1", held(f))
	other.Driver = "another"
	for name, c := range map[string]struct {
		shipped *Record
		own     []*Record
		mark    Mark
		source  Source
	}{
		"none":                            {nil, nil, MarkPending, ""},
		"shipped":                         {ok, nil, MarkSupported, Shipped},
		"a probe that saw it fail":        {ok, []*Record{record("2", broken(f))}, MarkViolated, Probed},
		"a probe that fell short":         {ok, []*Record{record("2", unproven(f))}, MarkPending, Probed},
		"a probe of something else":       {ok, []*Record{record("2", held(driver.Resume))}, MarkSupported, Shipped},
		"a probe of another driver":       {nil, []*Record{other}, MarkPending, ""},
		"live alone":                      {nil, []*Record{live(record("1", held(f)))}, MarkSupported, Live},
		"a model that did not play along": {ok, []*Record{live(record("1", unproven(f)))}, MarkSupported, Shipped},
		"a live violation":                {ok, []*Record{ok, live(record("1", broken(f)))}, MarkViolated, Live},
		"a violation that live missed":    {ok, []*Record{record("1", broken(f)), live(record("1", held(f)))}, MarkViolated, Probed},
		"a violation that was mended":     {ok, []*Record{record("1", broken(f)), ok}, MarkSupported, Probed},
		"a narrow probe after a full one": {ok, []*Record{record("1", broken(f)), record("1", held(driver.Resume))}, MarkViolated, Probed},
		"the same, of a new version":      {nil, []*Record{ok, record("2", held(driver.Resume))}, MarkPending, ""},
	} {
		e := entry(library(t, c.shipped, c.own...).Sheet("mine", toy, ""), f)
		var source Source
		if e.Evidence != nil {
			source = e.Evidence.Source
		}
		if e.Mark() != c.mark || source != c.source || (e.Status == driver.Supported) != (c.mark == MarkSupported) {
			t.Errorf("%s: got %s (%s) from %q, want %s from %q", name, e.Mark(), e.Status, source, c.mark, c.source)
		}
	}
}

func TestLimitedClaimIsPendingUntilChecked(t *testing.T) {
	before := entry(library(t, nil).Sheet("mine", toy, ""), driver.Cost)
	after := entry(library(t, record("1", held(driver.Cost))).Sheet("mine", toy, ""), driver.Cost)
	if before.Reason != "evidence pending; only in dollars" || before.Mark() != MarkPending || after.Reason != "only in dollars" || after.Mark() != MarkDegraded {
		t.Errorf("got %+v without evidence, and %+v with it", before, after)
	}
}

func TestPicksOutlastAScriptedProbe(t *testing.T) {
	for _, found := range []Finding{held(driver.MCP), unproven(driver.MCP)} {
		found.Picks = &Picks{Right: 3, None: 1}
		l := library(t, record("1", held(driver.MCP)), live(record("1", found)), record("1", held(driver.MCP)))
		if got := entry(l.Sheet("mine", toy, ""), driver.MCP).Evidence.Picks; got == nil || *got != *found.Picks {
			t.Errorf("at the stage %s, got the picks %v", found.Stage, got)
		}
	}
}

func TestAnotherVersionOrPlatformIsPointedOut(t *testing.T) {
	shipped := record("1", held(driver.MCP))
	shipped.Platform = "plan9/386"
	l := library(t, shipped, record("2", held(driver.Resume)))
	want := []string{
		"Your probe is of version 2, and you have 3.",
		"The shipped evidence is of version 1, and you have 3.",
		"The shipped evidence is from plan9/386, and this is " + Platform + ".",
	}
	if diff := cmp.Diff(want, l.Sheet("mine", toy, "3").Notes); diff != "" {
		t.Error(diff)
	}
	if notes := library(t, shipped, record("2", held(driver.MCP))).Sheet("mine", toy, "2").Notes; notes != nil {
		t.Errorf("with all of it overridden, got %q", notes)
	}
}

func TestUnusableFileIsExplainedAndReplaced(t *testing.T) {
	const head = `{"format":1,"driver":"toy","platform":"p",`
	for text, want := range map[string]string{
		"":                                       "damaged",
		"null":                                   "lacks its format",
		head + `"findings":[{"feat`:              "Delete it",
		head + `"findings":7}`:                   "damaged",
		head + `"findings":[{}]}`:                "unknown stage",
		`{"format":2,"findings":"new"}`:          "Upgrade Reins",
		strings.Repeat(" ", 2<<20):               "1 MiB",
		"\ufeff" + head + "\r\n\"later\":1}\r\n": "",
	} {
		l := library(t, record("1", held(driver.MCP)), record("1"))
		path := l.Own.Path("mine", false)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s := l.Sheet("mine", toy, "")
		got := strings.Join(s.Problems, "")
		if !strings.Contains(got, want) || strings.Contains(got, path) == (want == "") || entry(s, driver.MCP).Mark() != MarkSupported {
			t.Errorf("%.40q: got the problem %q, want %q, and the shipped evidence", text, got, want)
		}
		if _, err := l.Own.Save(record("1")); err != nil || l.Sheet("mine", toy, "").Problems != nil {
			t.Errorf("%.40q was not replaced: %v", text, err)
		}
	}
}

func TestAnyNameStaysInTheFolder(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"a", "A", "a.live", "../a", `a\b:c`, "%61", "é", ""} {
		for _, live := range []bool{false, true} {
			path := Folder("dir").Path(name, live)
			if filepath.Dir(path) != "dir" || seen[strings.ToLower(path)] {
				t.Errorf("%q is at %s", name, path)
			}
			seen[strings.ToLower(path)] = true
		}
	}
}

func TestRedaction(t *testing.T) {
	r := NewRedactor([]string{"HOME=/Users/Ann Lee", "USER=annlee", "MY_API_KEY=hunter22", "USE_AUTH=true"}, `C:\Ann Lee\tmp`)
	for text, want := range map[string]string{
		"/Users/Ann Lee/.claude/x.json was changed":    "<path> was changed",
		`open "/opt/x/y": denied`:                      `open "<path>": denied`,
		"{Paths:[/var/tmp/a ~/b]}":                     "{Paths:[<path> <path>]}",
		`in C:\Ann Lee\tmp\x and D:/y`:                 "in <path> and <path>",
		`"one\n/var/tmp/a"`:                            `"one\n<path>"`,
		"the key hunter22 is not true":                 "the key <secret> is not true",
		"Bearer abc.def, or sk-ant-abcdefgh":           "<secret>, or <secret>",
		"AnnLee (ann@example.com) at http://host:1/v1": "<name> (<address>) at <url>",
		"/context reached session/new,\n  and/or 3/4":  "/context reached session/new, and/or 3/4",
		strings.Repeat("é ", 300):                      strings.Repeat("é ", 200) + "…",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
