package policy

import (
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/event"
)

func TestGrants(t *testing.T) {
	p := newPolicy(t, "link -> ../out")
	dir := filepath.ToSlash(filepath.Dir(p.Dir))
	for _, c := range []struct {
		kind    event.Kind
		subject string
		want    []string
	}{
		{event.Shell, `go test ./... 2>&1 | grep "a b" | grep 'a b'`, []string{"shell:go test ./...", "shell:grep 'a b'"}},
		{event.Shell, `find . -name \*.go`, []string{"shell:find . -name '*.go'"}},
		{event.Shell, "rm *.o", nil},
		{event.Shell, "rm $X", nil},
		{event.Shell, "make > log", nil},
		{event.Shell, "cat x | sh", nil},
		{event.Shell, "python3 <<EOF\npass\nEOF", nil},
		{event.Shell, "", nil},
		{event.Edit, "app/[id].ts", []string{"edit:" + dir + "/ws/app/[[]id].ts"}},
		{event.Edit, ".git/config", []string{"edit:" + dir + "/ws/.git/config"}},
		{event.Edit, "", nil},
		{event.Read, "link/secret", []string{"read:" + dir + "/out/secret"}},
		{event.Fetch, "https://me:secret@A.test:81/x?y", []string{"fetch:https://a.test:81"}},
		{event.Fetch, "https://*.test/", nil},
		{event.Other, "mcp__a__b", []string{"other:mcp__a__b"}},
		{event.Other, "*", nil},
		{event.Other, "", nil},
	} {
		var got []string
		for _, r := range p.Grants(action(c.kind, c.subject)) {
			got = append(got, r.String())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("Grants(%s %q) = %q, want %q", c.kind, c.subject, got, c.want)
		}
	}
}

// A grant, once stored and read back, covers the action that it came from, and
// none that differs from it by a character.
func TestGrantsCoverTheirActionAndNoOther(t *testing.T) {
	base := newPolicy(t)
	pieces := []string{"a", "b", "é", "*", "**", "?", "[", "]", "[a-b]", "{", "}", "{a,b}", "!", "^", " ", "'", `"`, "$a", "~", "#", ";", ":", "-", "."}
	if runtime.GOOS != "windows" {
		pieces = append(pieces, `\`)
	}
	random := rand.New(rand.NewPCG(1, 2))
	piece := func() string { return pieces[random.IntN(len(pieces))] }
	for kind, subject := range map[event.Kind]func(string) string{
		event.Shell: func(s string) string { return "touch " + quote(s) },
		event.Read:  func(s string) string { return "../out/x" + s },
		event.Edit:  func(s string) string { return "x" + s + "/.x" + s },
		event.Fetch: func(s string) string { return "https://x" + s + ".test" },
		event.Other: func(s string) string { return s },
	} {
		granted := 0
		for range 400 {
			name := []string{piece(), piece(), piece()}
			text := strings.Join(name, "")
			a := action(kind, subject(text))
			grants := base.Grants(a)
			if grants == nil {
				if kind != event.Fetch && kind != event.Other {
					t.Errorf("no grant for %s %q", kind, subject(text))
				}
				continue
			}
			granted++
			p := base
			for _, grant := range grants {
				p.Allow = append(p.Allow, rules(t, grant.String())...)
			}
			if !slices.Equal(p.Allow, grants) {
				t.Errorf("grants %q were read back as %q", grants, p.Allow)
			}
			check(t, p, a, Allow)
			for i := range name {
				for _, other := range []string{"", "a", "b", "ab"} {
					near := action(kind, subject(strings.Join(slices.Replace(slices.Clone(name), i, i+1, other), "")))
					sameOrigin := kind == event.Fetch && slices.Equal(base.Grants(near), grants)
					if other != name[i] && !sameOrigin {
						check(t, p, near, Ask)
					}
				}
			}
		}
		if granted == 0 {
			t.Errorf("no %s action was granted", kind)
		}
	}
}

func FuzzShell(f *testing.F) {
	for _, seed := range []string{"a=~ {a,b} [x] ~x", "env -S -", "sh -c", "x \\", `alias '' "" $'' ${}`, "cat <<''\n\n", "a \\{{,} \\[[]"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, command string) {
		p, a := Policy{Dir: dir}, action(event.Shell, command)
		if p.Allow = p.Grants(a); p.Allow != nil {
			check(t, p, a, Allow)
			p.Deny = p.Allow
			check(t, p, a, Deny)
		}
	})
}
