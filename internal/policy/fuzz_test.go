package policy

import (
	"strconv"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func FuzzRule(f *testing.F) {
	for rule, subject := range map[string]string{
		" Shell : git status*":        "git status -s",
		"shell:npm run * --watch":     "npm run 'a b' --watch",
		"read:**/{a,b}/[!x]?.env":     "src/a/yz.env",
		"edit:~/notes/../*.md":        "~/a.md",
		`edit:./a\*/`:                 "a*/b",
		"fetch:*.example.com":         "https://WWW.example.com./a?b",
		"fetch:http://[::1]:80/a/*/b": "http://[::1]/a/%78/b",
		"other:mcp__*":                "mcp__files__read",
		"read":                        "../x",
		"write:":                      "",
	} {
		f.Add(rule, subject)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text, subject string) {
		r, err := ParseRule(text)
		if err != nil {
			if !strings.Contains(err.Error(), strconv.Quote(text)) {
				t.Errorf("%q does not name the rule %q", err, text)
			}
			return
		}
		if again, err := ParseRule(r.String()); again != r || err != nil {
			t.Fatalf("%q is printed as %q, which reads as %q (%v)", text, r, again, err)
		}

		a, rules := action(r.Kind, subject), []Rule{r}
		unruled, _ := Policy{Dir: dir}.Decide(a)
		allowed, _ := Policy{Dir: dir, Allow: rules}.Decide(a)
		denied, _ := Policy{Dir: dir, Deny: rules}.Decide(a)
		if allowed < unruled || denied > unruled || allowed > unruled && denied != Deny {
			t.Errorf("%q is %v with no rule, %v with %q allowed, and %v with it denied", subject, unruled, allowed, r, denied)
		}
		if denied != Deny {
			return
		}
		for _, mode := range []driver.Permission{driver.Ask, driver.Auto, driver.NoShell, driver.ReadOnly} {
			check(t, Policy{Permission: mode, Dir: dir, Allow: []Rule{r, {Kind: r.Kind}}, Safe: rules, Deny: rules}, a, Deny)
		}
		if r.Kind == event.Shell && parseScript(subject).plain {
			check(t, Policy{Permission: driver.Auto, Dir: dir, Deny: rules}, action(r.Kind, "true; "+subject), Deny)
		}
	})
}
