package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// newPolicy returns the default policy on a checkout, which has a home folder and
// other folders beside it. An entry of the tree is a file or "link -> target".
func newPolicy(t *testing.T, tree ...string) Policy {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", filepath.Join(top, "home"))
	t.Setenv("USERPROFILE", filepath.Join(top, "home"))
	p := Policy{Dir: filepath.Join(top, "ws"), Safe: rules(t, SafeCommands()...)}
	for _, entry := range append(tree, ".git/HEAD", "src/a.go", "../out/secret") {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(p.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if isLink {
			if err := os.Symlink(target, path); err != nil {
				t.Skipf("no symlinks here: %v", err)
			}
		} else if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func rules(t *testing.T, texts ...string) []Rule {
	t.Helper()
	parsed, err := ParseRules(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func action(kind event.Kind, subject string) driver.Action {
	tool := event.Tool{Kind: kind}
	switch {
	case subject == "":
	case kind == event.Shell:
		tool.Command = subject
	case kind == event.Read, kind == event.Edit:
		tool.Paths = []string{subject}
	case kind == event.Fetch:
		tool.URL = subject
	default:
		tool.Name = subject
	}
	return driver.Action{Tool: tool}
}

func check(t *testing.T, p Policy, a driver.Action, want Outcome) {
	t.Helper()
	if got, reason := p.Decide(a); got != want || (reason != "") != (want == Deny) {
		t.Errorf("%s %q in %q with allow %q, deny %q: got %v %q, want %v", a.Kind,
			a.Command+strings.Join(a.Paths, " ")+a.URL+a.Name, p.Permission, p.Allow, p.Deny, got, reason, want)
	}
}

func expect(t *testing.T, p Policy, kind event.Kind, want Outcome, subjects ...string) {
	t.Helper()
	for _, subject := range subjects {
		check(t, p, action(kind, subject), want)
	}
}

func TestModes(t *testing.T) {
	p := newPolicy(t)
	sandboxed := action(event.Shell, "make > log")
	sandboxed.Sandboxed = true
	inert := action(event.Other, "plan")
	inert.Inert = true
	everything := rules(t, "read", "edit", "shell", "fetch", "other")
	for _, c := range []struct {
		action                 driver.Action
		ask, noShell, readOnly Outcome
	}{
		{action(event.Read, "src/a.go"), Allow, Allow, Allow},
		{action(event.Read, "../out/secret"), Ask, Ask, Ask},
		{action(event.Read, ""), Ask, Ask, Ask},
		{action(event.Edit, "src/a.go"), Ask, Ask, Deny},
		{action(event.Shell, "make"), Ask, Deny, Deny},
		{action(event.Shell, "ls"), Allow, Deny, Deny},
		{sandboxed, Ask, Deny, Allow},
		{action(event.Fetch, "https://example.com"), Ask, Ask, Ask},
		{action(event.Other, "deploy"), Ask, Ask, Deny},
		{inert, Allow, Allow, Allow},
		{action("new kind", "deploy"), Ask, Ask, Deny},
	} {
		for permission, want := range map[driver.Permission]Outcome{
			"": c.ask, driver.Ask: c.ask, driver.Auto: Allow, driver.NoShell: c.noShell, driver.ReadOnly: c.readOnly,
		} {
			p := p
			p.Permission = permission
			check(t, p, c.action, want)
			if p.Allow = everything; want == Ask {
				want = Allow // a rule answers a question, and never lifts a mode's denial
			}
			check(t, p, c.action, want)
			p.Deny = everything
			check(t, p, c.action, Deny)
		}
	}
}

func TestAnActionWithoutASubjectMatchesOnlyDenyPatterns(t *testing.T) {
	for _, text := range []string{"read:/**", "edit:**", "shell:*", "fetch:*", "other:*"} {
		p, r := newPolicy(t), rules(t, text)
		p.Allow = r
		expect(t, p, r[0].Kind, Ask, "")
	}
	for _, text := range []string{"read:x", "edit:x", "shell:x y", "fetch:x.test", "other:x"} {
		p, r := newPolicy(t), rules(t, text)
		p.Permission, p.Deny = driver.Auto, r
		expect(t, p, r[0].Kind, Deny, "")
	}
}

func TestOtherToolsMatchByName(t *testing.T) {
	p := Policy{Allow: rules(t, "other:mcp__git__*"), Deny: rules(t, "other:*delete*")}
	expect(t, p, event.Other, Allow, "mcp__git__log")
	expect(t, p, event.Other, Ask, "mcp__github__log")
	expect(t, p, event.Other, Deny, "mcp__git__DeleteBranch")
}

func TestParseRule(t *testing.T) {
	for want, text := range map[string]string{
		"shell": "shell", "shell:git status*": " Shell : git status* ", "fetch:https://a.test:81/x": "fetch:https://a.test:81/x",
	} {
		if got, err := ParseRule(text); err != nil || got.String() != want {
			t.Errorf("ParseRule(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "no known kind", "Bash(ls)": "no known kind", "git status": "no known kind", "edit: ": "empty pattern",
		"shell:a; b": "one simple command", "shell:a | b": "one simple command", "shell:a > b": "one simple command",
		"shell:'a": "one simple command", "shell:a $X": "variables", "shell:#a": "no program", "read:[a": "not closed",
		"fetch:a.test/?q": "query", "fetch:me@a.test": "user", "fetch:*a.test": "write a host", "fetch:a b": "write a host",
	} {
		if _, err := ParseRule(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseRule(%q) = %v, want an error with %q", text, err, want)
		}
	}
}

func TestParsePermission(t *testing.T) {
	if got, err := ParsePermission("No-Shell"); got != driver.NoShell || err != nil {
		t.Errorf("ParsePermission() = %q, %v; want no-shell", got, err)
	}
	if _, err := ParsePermission("yolo"); err == nil || !strings.Contains(err.Error(), "readonly") {
		t.Errorf("ParsePermission() = %v, want an error that lists the modes", err)
	}
}

func TestLevers(t *testing.T) {
	p := Policy{Dirs: []string{"a"}, ReadDirs: []string{"b"}, Deny: rules(t, "shell:rm", "read", "shell:mv")}
	want := driver.Policy{Permission: driver.Ask, Dirs: p.Dirs, ReadDirs: p.ReadDirs, Denied: []event.Kind{event.Read, event.Shell}}
	if diff := cmp.Diff(want, p.Levers()); diff != "" {
		t.Errorf("Levers() (-want +got):\n%s", diff)
	}
}

func TestJudgeOfAConfinedHarness(t *testing.T) {
	for _, c := range []struct {
		kind event.Kind
		deny []string
		want Judgement
	}{
		{event.Edit, nil, Harmless},
		{event.Shell, nil, Leaky},
		{event.Other, nil, Leaky},
		{event.Shell, []string{"shell:git push"}, Broken},
		{event.Shell, []string{"read:.env"}, Broken},
	} {
		p := Policy{Permission: driver.ReadOnly, Confined: true}
		for _, rule := range c.deny {
			p.Deny = rules(t, rule)
		}
		if got := p.Judge(driver.Leak{Kinds: []event.Kind{c.kind}}); got != c.want {
			t.Errorf("deny %q: a leak of %s is %v, want %v", c.deny, c.kind, got, c.want)
		}
	}
}

func TestJudge(t *testing.T) {
	of := func(kinds ...event.Kind) driver.Leak { return driver.Leak{Kinds: kinds} }
	looks := driver.Leak{Kinds: []event.Kind{event.Shell}, Programs: []string{"cat", "git status"}}
	for _, c := range []struct {
		permission  driver.Permission
		allow, deny string
		leak        driver.Leak
		want        Judgement
	}{
		{driver.Ask, "", "", of(), Harmless},
		{driver.Ask, "", "", of(event.Shell, event.Edit), Leaky},
		{driver.Ask, "fetch", "", of(event.Fetch), Harmless},
		{driver.Ask, "edit", "", of(event.Edit), Leaky},
		{driver.Ask, "", "fetch:a.test", of(event.Read, event.Fetch), Broken},
		{driver.Ask, "", "shell:rm", looks, Leaky},
		{driver.Ask, "", "shell:git push*", looks, Leaky},
		{driver.Ask, "", "shell:cat secret", looks, Broken},
		{driver.Ask, "", "shell", looks, Broken},
		{driver.Ask, "", "read:.env", looks, Broken},
		{driver.Auto, "", "", of(kinds...), Harmless},
		{driver.Auto, "", "fetch", of(event.Edit), Harmless},
		{driver.Auto, "", "edit:go.mod", looks, Harmless},
		{driver.Auto, "", "edit:go.mod", of(event.Shell), Broken},
		{driver.Auto, "", "shell:rm", of(event.Shell), Broken},
		{driver.NoShell, "shell", "", looks, Broken},
		{driver.NoShell, "", "", of(event.Edit), Broken},
		{driver.NoShell, "", "", of(event.Read, event.Fetch, event.Other), Leaky},
		{driver.ReadOnly, "", "", of(event.Edit), Broken},
		{driver.ReadOnly, "", "", of(event.Shell), Broken},
		{driver.ReadOnly, "", "", of(event.Other), Broken},
		{driver.ReadOnly, "", "", looks, Leaky},
		{driver.ReadOnly, "", "", of(event.Read, event.Fetch), Leaky},
	} {
		p := Policy{Permission: c.permission}
		if c.allow != "" {
			p.Allow = rules(t, c.allow)
		}
		if c.deny != "" {
			p.Deny = rules(t, c.deny)
		}
		if got := p.Judge(c.leak); got != c.want {
			t.Errorf("%s, allow %q, deny %q: Judge(%v) = %v, want %v", c.permission, c.allow, c.deny, c.leak, got, c.want)
		}
	}
}
