package skill

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func bundle(t *testing.T) Skill {
	dir := tree(t, map[string]string{
		"secret.txt": "private", "a/SKILL.md": md("a", "d"), "a/.env": "private", "a/node_modules/x.js": "",
		"a/docs/guide.md": "\ufeffone\r\ntwo", "a/logo.png": "\x89PNG\x00", "a/link.md": "-> docs/guide.md",
		"a/out": "-> ../secret.txt", "a/up": "-> ..", "a/.keys/k": "private", "a/docs/.alias": "-> guide.md",
	})
	return check(t, new(Library), []Root{{Dir: dir}}, "a: d")[0]
}

func TestLoad(t *testing.T) {
	s := bundle(t)
	want := "Steps.\n\nThis skill's folder, where its relative paths start: " + s.Dir +
		"\nIts other files:\n- link.md\n- logo.png\n- docs/guide.md\n"
	if got, err := s.Load(); got != want || err != nil {
		t.Errorf("Load = %q, %v; want %q", got, err, want)
	}
}

func TestLoadListsFewFiles(t *testing.T) {
	files := map[string]string{fileName: md("a", "d"), "zebra.md": ""}
	for i := range 2 * maxListed {
		files[fmt.Sprint("assets/", i)] = ""
	}
	got, err := Skill{Dir: tree(t, files)}.Load()
	if err != nil || strings.Count(got, "\n- ") != maxListed || !strings.Contains(got, "- zebra.md") || !strings.Contains(got, "more are not listed") {
		t.Errorf("Load = %q, %v; want %d files, the top one among them", got, err, maxListed)
	}
}

func TestSafetyReadFile(t *testing.T) {
	s := bundle(t)
	for _, name := range []string{"docs/guide.md", "./docs/../link.md", filepath.Join(s.Dir, "link.md")} {
		if got, err := s.ReadFile(name); got != "one\ntwo" || err != nil {
			t.Errorf("ReadFile(%q) = %q, %v", name, got, err)
		}
	}
	for name, want := range map[string]error{
		"../secret.txt": errLeaves, "out": errLeaves, "up/secret.txt": errLeaves, "": errLeaves,
		filepath.Join(s.Dir, "..", "secret.txt"): errLeaves,

		".env": errHidden, "docs/../.keys/k": errHidden,
		"docs": errIrregular, ".": errIrregular, "logo.png": errNotText, "gone": errMissing,
	} {
		if got, err := s.ReadFile(name); !errors.Is(err, want) {
			t.Errorf("ReadFile(%q) = %q, %v; want %v", name, got, err, want)
		}
	}
}
