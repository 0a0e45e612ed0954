package harness_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/testbed/rig"
)

// importsSoundly requires a session that keeps the log's guarantees and gains
// nothing from a second import, or else a refusal of the input.
func importsSoundly(t *testing.T, r *rig.Rig, opts func() reins.ImportOptions) {
	first, err := r.Import(r.Ctx, opts())
	if errors.Is(err, reins.ErrInvalid) || errors.Is(err, reins.ErrNotFound) || errors.Is(err, driver.ErrSessionGone) {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	if again, err := r.Import(r.Ctx, opts()); err != nil || again.Runs > 0 {
		t.Errorf("a second import added %d runs (%v)", again.Runs, err)
	}
	r.CheckAndDelete(first.Session)
}

// filler is the bulk of a planted session.
var filler = regexp.MustCompile(`(ok  \\t[^\\]*\\t0\.012s\\n)+`)

func fuzzHistory(f *testing.F, name string) {
	r := offline(f, reins.Options{})
	path, dir := plant(f, r, name, 2), strconv.Quote(r.Bed.Dir)
	samples := []string{strings.ReplaceAll(filler.ReplaceAllString(r.Bed.ReadFile(path), "ok"), dir, `"DIR"`)}
	samples = append(samples, strings.ReplaceAll(samples[0], "2026-01-01T00:00:01Z", "9999-12-31T23:59:59-23:00"))
	for _, c := range keptHistories {
		if c.harness == name {
			samples = append(samples, strings.NewReplacer("\t", "", "DIR", `"DIR"`, "$ID", plantedID).Replace(c.text))
		}
	}
	fuzz.JSON(f, samples, func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, `"DIR"`, dir)), 0o600); err != nil {
			t.Fatal(err)
		}
		importsNative(t, r.For(t), name)
	})
}

func importsNative(t *testing.T, r *rig.Rig, name string) {
	if _, err := r.NativeSessions(r.Ctx, name, r.Bed.Dir); err != nil {
		t.Errorf("one bad session spoils the list: %v", err)
	}
	importsSoundly(t, r, func() reins.ImportOptions { return reins.ImportOptions{Dir: r.Bed.Dir, Harness: name, ID: plantedID} })
}

func FuzzImportClaude(f *testing.F) { fuzzHistory(f, "claude") }
func FuzzImportCodex(f *testing.F)  { fuzzHistory(f, "codex") }
func FuzzImportGemini(f *testing.F) { fuzzHistory(f, "gemini") }
func FuzzImportPi(f *testing.F)     { fuzzHistory(f, "pi") }

// FuzzImportOpenCode has a line for each row of a planted session.
func FuzzImportOpenCode(f *testing.F) {
	r := offline(f, reins.Options{})
	db, err := sql.Open("sqlite", plant(f, r, "opencode", 2)+"?_pragma=synchronous(off)")
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	var sample string
	const rows = `SELECT group_concat(data, char(10)) FROM (SELECT data FROM message UNION ALL SELECT data FROM part)`
	if err := db.QueryRowContext(f.Context(), rows).Scan(&sample); err != nil {
		f.Fatal(err)
	}
	const messages, parts = 4, 6
	fuzz.JSON(f, []string{filler.ReplaceAllString(sample, "ok")}, func(t *testing.T, text string) {
		for i, line := range strings.Split(text+strings.Repeat("\n", messages+parts), "\n")[:messages+parts] {
			table := "message"
			if i >= messages {
				table, i = "part", i-messages
			}
			if _, err := db.ExecContext(t.Context(), fmt.Sprintf(`UPDATE %s SET data = ? WHERE rowid = ?`, table), line, i+1); err != nil {
				t.Fatal(err)
			}
		}
		importsNative(t, r.For(t), "opencode")
	})
}

func FuzzImportExport(f *testing.F) {
	const sample = `{"version":1,"session":{"id":"s","name":"fix","settings":{"harness":"pi"}},"files":{"b":"AA=="},
"messages":[{"role":"user","run":"r","time":"2026-01-01T00:00:00Z","text":"go","attachments":[{"name":"f.png","media_type":"image/png","blob":"b"}]},
{"role":"tool","run":"r","tool":{"id":"c","kind":"shell","name":"bash","input":{"command":"ls"},"output":"f","exit_code":0}},
{"role":"assistant","run":"r","source":{"harness":"pi","model":"m"},"text":"ok"},{"role":"user","run":"q","text":"more"}],
"events":[{"after":0,"event":{"type":"run.started","run":"r","data":{}}},
{"after":1,"event":{"type":"request.opened","run":"r","data":{"id":"q","kind":"plan","plan":"Rest."}}},
{"after":1,"event":{"type":"request.resolved","run":"r","data":{"id":"q","kind":"plan","decision":"accept"}}},
{"after":1,"event":{"type":"agent.started","run":"r","data":{"name":"a","session":"t","run":"k","call":"c"}}},
{"after":1,"event":{"type":"agent.finished","run":"r","data":{"session":"t","run":"k","outcome":"completed"}}},
{"after":1,"event":{"type":"artifact.created","run":"r","data":{"call":"c","file":{"name":"f.png","blob":"b"}}}},
{"after":3,"event":{"type":"run.completed","run":"r","data":{"usage":{"input_tokens":5,"cost_usd":0.5}}}},
{"after":4,"event":{"type":"run.failed","run":"q","data":{"code":"error","message":"No."}}}],
"subagents":[{"path":"a","session":{"id":"t"},"messages":[{"role":"user","run":"k","text":"help"},{"role":"assistant","run":"k","text":"done"}]}]}`
	r := offline(f, reins.Options{})
	fuzz.JSON(f, []string{strings.ReplaceAll(sample, "\n", "")}, func(t *testing.T, text string) {
		importsSoundly(t, r.For(t), func() reins.ImportOptions {
			return reins.ImportOptions{Dir: r.Bed.Dir, Export: strings.NewReader(text)}
		})
	})
}
