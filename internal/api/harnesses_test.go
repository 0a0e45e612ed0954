//go:build unix

package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

func TestHarnessesSayHowTheyStand(t *testing.T) {
	r := newRig(t)
	same(t, ask[rest.Server](r, "GET /v1/server", "").Defaults, rest.Settings{Harness: "load", Permission: "ask", Mode: "agent"})
	all := ask[rest.List[rest.Harness]](r, "GET /v1/harnesses", "").Items
	same(t, each(all, func(h rest.Harness) string { return h.Name }), r.Runtime.Harnesses())
	if h := all[0]; h.State != driver.NotInstalled || !h.Installable || h.Fix != "reins install "+h.Name {
		t.Errorf("got %+v, want one that can be installed", h)
	}
	same(t, ask[rest.Harness](r, "GET /v1/harnesses/load", "").State, driver.Ready)
	same(t, len(ask[rest.List[rest.FeatureSheet]](r, "GET /v1/features", "").Items), len(all))
	sheet := ask[rest.FeatureSheet](r, "GET /v1/harnesses/claude/features", "")
	if !sheet.Scriptable || sheet.Features[0].Evidence == nil {
		t.Errorf("got %+v, want a scriptable harness with evidence", sheet)
	}
	notInstalled, unsupported := rest.Code(event.CodeNotInstalled), rest.Code(event.CodeUnsupported)
	r.call("GET /v1/harnesses/claude/models", "").fails(notInstalled, "reins install claude")
	r.call("POST /v1/harnesses/claude/probe", "").fails(notInstalled)
	r.call("POST /v1/harnesses/claude/probe?live=true", "").fails(rest.Invalid, "live")
	r.call("POST /v1/harnesses/load/probe", "").fails(unsupported, "--live")
	r.call("POST /v1/harnesses/load/install", "").fails(unsupported, "npm")
}

func TestSafetyAScriptedServerStartsNothingButItsCast(t *testing.T) {
	installed := filepath.Join(t.TempDir(), "other")
	r := newRig(t)
	outside := r.session()
	run := r.submit(outside, "echo a")
	r.await(run)
	r = serveBed(t, r.Bed, func(o *Options) {
		o.Cast = &Cast{Names: []string{"claude", "other"}, Installed: func(name string) bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(installed), name))
			return err == nil
		}}
	})
	same(t, ask[rest.Server](r, "GET /v1/server", "").Defaults.Harness, "")
	r.call("POST /v1/sessions", "").fails(rest.Code(event.CodeNotInstalled), "reins install claude")
	r.WriteFile(installed, "")
	same(t, each(ask[rest.List[rest.Harness]](r, "GET /v1/harnesses", "").Items, func(h rest.Harness) string { return fmt.Sprint(h.State, " ", h.Fix) }),
		[]string{"not_installed reins install claude", "ready "})

	s := r.session()
	same(t, ask[rest.Session](r, "GET "+s, "").Settings.Harness, "other")
	for line, body := range map[string]string{
		"POST /v1/sessions":            `{"harness":"load"}`,
		"PATCH " + s:                   `{"harness":"load"}`,
		"POST " + s + "/runs":          `{"prompt":"a","harness":"load"}`,
		"POST " + outside + "/runs":    `{"prompt":"a"}`,
		"POST " + run + "/steer":       `{"text":"a"}`,
		"POST " + outside + "/compact": "",
		"POST " + outside + "/warm":    "",
	} {
		r.call(line, body).fails(rest.Invalid, "cannot be scripted")
	}
	r.call("GET /v1/harnesses/load/models", "").fails(rest.NotFound)
	same(t, r.await(r.submit(outside, "echo b", `"harness":"other"`)).Result.Text, "b")
}

func TestAChoreReportsAndHasItsHarnessToItself(t *testing.T) {
	s := New(Options{})
	steps := func(work func(context.Context, func(rest.Step)) error) iter.Seq2[rest.Step, error] {
		return s.chore("h", work).values(t.Context())
	}
	var got []string
	for step, err := range steps(func(_ context.Context, report func(rest.Step)) error {
		for _, err := range steps(nil) {
			got = append(got, string(s.problem(t.Context(), err).Code))
		}
		_, _ = io.WriteString(progressWriter(report), "one\r\ntwo\n")
		return errors.New("npm failed")
	}) {
		if err != nil {
			step.Text = string(s.problem(t.Context(), err).Code)
		}
		got = append(got, step.Text)
	}
	for step, err := range steps(func(context.Context, func(rest.Step)) error { return nil }) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, step.Type)
	}
	same(t, got, []string{"busy", "one", "two", "error", rest.Done})
}

func TestWorkspacesCanBeBrowsedAndTrusted(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"b/.git/HEAD", "C/notes.md", ".hidden/x", "file", ".agents/skills/tidy/SKILL.md"} {
		r.WriteFile(name, "---\nname: tidy\ndescription: Tidies up.\n---\n")
	}
	must(t, os.Symlink("C", r.Path("a")))
	same(t, ask[rest.Folder](r, "GET /v1/folders?path="+r.Dir, ""), rest.Folder{Path: r.Dir, Parent: filepath.Dir(r.Dir), Folders: []rest.Subfolder{
		{Name: "a", Path: r.Path("a")}, {Name: "b", Path: r.Path("b"), Repository: true}, {Name: "C", Path: r.Path("C")},
	}})
	holds(t, r.call("GET /v1/folders?hidden=true&path="+r.Dir, "").is(http.StatusOK).body, ".hidden")
	same(t, ask[rest.Folder](r, "GET /v1/folders?path=~", "").Path, os.Getenv("HOME"))
	same(t, ask[rest.Folder](r, "GET /v1/folders?path=/", "").Parent, "")
	same(t, ask[rest.List[string]](r, "GET /v1/files?search=notes&limit=1&dir="+r.Dir, "").Items, []string{"C/notes.md"})
	if skills := ask[rest.Skills](r, "GET /v1/skills?dir="+r.Dir, "").Items; !slices.ContainsFunc(skills, func(s rest.Skill) bool { return s.Name == "tidy" }) {
		t.Errorf("got %v, want the skill tidy", skills)
	}
	for _, method := range []string{"PUT", "DELETE"} {
		want := rest.Trust{Project: r.Dir, Trusted: method == "PUT"}
		same(t, ask[rest.Trust](r, method+" /v1/trust?dir="+r.Path("C"), ""), want)
		same(t, ask[rest.Trust](r, "GET /v1/trust?dir="+r.Dir, ""), want)
	}
}
