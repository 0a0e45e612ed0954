package policy

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func TestResolve(t *testing.T) {
	p := newPolicy(t, "link -> ../out", "dangling -> link/new/file", "chain -> dangling", "loop -> loop")
	for path, want := range map[string][]string{
		"src/./new.go":    {"src/new.go"},
		"link/secret":     {"../out/secret"},
		"chain":           {"../out/new/file"},
		"missing/../link": {"../out"},
		"link/../x":       {"../x", "x"},
		"~/x":             {"../home/x"},
		"~x":              {"~x"},
		"loop":            {"loop"},
	} {
		for i := range want {
			want[i] = filepath.Join(p.Dir, want[i])
		}
		if diff := cmp.Diff(want, p.Resolve(action(event.Edit, path)).Paths); diff != "" {
			t.Errorf("Resolve(%q) (-want +got):\n%s", path, diff)
		}
	}
}

func TestReadsOutsideTheWorkspaceAsk(t *testing.T) {
	p := newPolicy(t, "link -> ../out", "deep -> src/x/y", "../door -> ws")
	expect(t, p, event.Read, Allow, ".", "src/a.go", ".git/HEAD", "..a", p.Dir+"/new", "../door/src")
	expect(t, p, event.Read, Ask, "..", "link/secret", "link/../x", "deep/../../x", "../ws2/x", "~/x")

	both := action(event.Read, "a.go")
	both.Dir = "src"
	check(t, p, both, Allow)
	both.Paths = append(both.Paths, "../../out")
	check(t, p, both, Ask)

	p.Dir = filepath.Join(p.Dir, "../door")
	p.ReadDirs, p.Allow = []string{filepath.Join(p.Dir, "link")}, rules(t, "read:~/notes/*.md", "edit")
	expect(t, p, event.Read, Allow, "../ws/src", "link/secret", "~/notes/a.md")
	expect(t, p, event.Read, Ask, "~/notes/a.txt")
	expect(t, p, event.Edit, Allow, "src/a.go")
	expect(t, p, event.Edit, Ask, "link/secret")
}

func TestEditPatterns(t *testing.T) {
	p := newPolicy(t, "src/escape -> ../../out/new", "docs -> ../out")
	p.Allow = rules(t, "edit:src/**", "edit:*.{md,txt}", "edit:./test/", "edit:docs/**")
	expect(t, p, event.Edit, Allow, "src/a.go", "src/new/b.go", "README.md", "test/a/b")
	expect(t, p, event.Edit, Ask, "src/escape", "src/../go.mod", "src2/a.go", "sub/README.md", "tests/a", "docs/x")
}

func TestABroadEditRuleSparesHiddenNames(t *testing.T) {
	p := newPolicy(t, "hooks -> .git/hooks")
	p.Dirs = []string{filepath.Join(p.Dir, "../.added")}
	for _, rule := range []string{"edit", "edit:**", "edit:*", "edit:.", "edit:" + escapePath(p.Dir)} {
		p.Allow = rules(t, rule)
		expect(t, p, event.Edit, Allow, "a.go", "src/new/a.b.go")
		expect(t, p, event.Edit, Ask, ".git/config", ".tool/settings.json", ".envrc", "src/.git/config", "hooks/pre-commit", "../out/x")
	}
	p.Allow = rules(t, "edit")
	expect(t, p, event.Edit, Allow, "../.added/a.go")
	expect(t, p, event.Edit, Ask, "../.added/.git/config")

	p.Allow = rules(t, "edit:.github/**", "edit:**/.gitignore")
	expect(t, p, event.Edit, Allow, ".github/workflows/ci.yml", "src/.gitignore")
	expect(t, p, event.Edit, Ask, ".git/.gitignore")
}

func TestPathDenyRules(t *testing.T) {
	p := newPolicy(t, ".env -> ../out/secret", "alias -> keys/a.pem", "keys/a.pem", "keys/b.pem -> ../blob", "vault -> ../safe", "../safe/x")
	p.Permission, p.Deny = driver.Auto, rules(t, "read:.env", "read:**/*.pem", "read:vault/**", "read:~/.ssh")
	expect(t, p, event.Read, Deny, ".env", ".ENV", "src/../.env", "../out/secret", "alias", "keys/b.pem", ".hidden/new.pem",
		"vault", "vault/x", "../safe/x", "~/.ssh/id", "keys", ".", "..")
	expect(t, p, event.Read, Allow, ".env.example", "src", "src/a.go", "keys/README", "~/.sshd")
	expect(t, p, event.Edit, Allow, ".env")
}
