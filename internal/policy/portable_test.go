//go:build unix

package policy

import (
	"slices"
	"testing"
)

func TestPortableRulesStartFromAnyWorkspace(t *testing.T) {
	t.Setenv("HOME", "/nowhere/me")
	for _, c := range []struct {
		rule string
		// The twins of the rule as an allow rule, and as a deny rule.
		allow, deny []string
	}{
		{"edit", nil, nil},
		{"edit:src/**", nil, nil},
		{"shell:cat /nowhere/me/app/a", nil, nil},
		{"read:~/.ssh", nil, nil},
		{"read:/nowhere/me/application", nil, nil},
		{"read:~/app/.env", []string{"read:.env"}, []string{"read:.env"}},
		{"edit:/nowhere/me/app", []string{"edit:."}, []string{"edit:."}},
		{"edit:/nowhere/me/app/**/*.go", []string{"edit:**/*.go"}, []string{"edit:**/*.go"}},
		{"edit:/nowhere/me/app/~/a", []string{"edit:./~/a"}, []string{"edit:./~/a"}},
		{"read:~", nil, []string{"read:."}},
		{"read:~/**/.env", nil, []string{"read:**/.env"}},
		{"read:/nowhere/*/APP/keys", nil, []string{"read:keys"}},
		{"read:/nowhere/*/other/keys", nil, nil},
	} {
		rules, err := ParseRules(c.rule)
		if err != nil {
			t.Fatal(err)
		}
		allow, deny := Policy{Dir: "/nowhere/me/app", Allow: rules, Deny: rules}.Portable()
		if !slices.Equal(allow, append([]string{c.rule}, c.allow...)) || !slices.Equal(deny, append([]string{c.rule}, c.deny...)) {
			t.Errorf("%s: got %q and %q, want the twins %q and %q", c.rule, allow, deny, c.allow, c.deny)
		}
	}
}
