package vet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

func TestSafetyReservedFlagsAreRefusedInAnySpelling(t *testing.T) {
	for args, refused := range map[string]bool{
		"--debug --name yolo -d": false,
		"--yolo":                 true,
		"--yolo=true":            true,
		"-yolo":                  true,
		"--yo":                   true,
		"-y":                     true,
		"-dy":                    true,
		"--debug -- x":           true,
		"login":                  true,
	} {
		if err := vet.Args(driver.Harness{Args: strings.Fields(args)}, "yolo", "y"); (err != nil) != refused {
			t.Errorf("%s: got %v, want refused to be %t", args, err, refused)
		}
	}
}

func TestSafetyOnlyAProjectThatCanRunSomethingNeedsTrust(t *testing.T) {
	for _, test := range []struct {
		name, text string
		refused    bool
	}{
		{".x/a.json", "\ufeff{\r\n// ours\r\n\"permissions\": {\"deny\": [\"Bash\"]}, \"hooks\": {},}", false},
		{".x/a.json", "", false},
		{".x/a.json", `{"hooks": {"Stop": []}}`, true},
		{".x/a.json", `{"new": "thing"}`, true},
		{".x/a.json", `{"permissions":`, true},
		{".x/deep/a.md", "---\nname: a\n---\nOn hooks", false},
		{".x/deep/a.md", "---\r\nhooks: {Stop: x}\r\n---", true},
		{".x/deep/a.md", "---\n\"h\\x6foks\": {}\n---", true},
		{".x/a.sh", "", true},
		{"elsewhere.sh", "", false},
	} {
		root := t.TempDir()
		for _, dir := range []string{".git", "sub", ".x/deep"} {
			if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.WriteFile(filepath.Join(root, test.name), []byte(test.text), 0o644); err != nil {
			t.Fatal(err)
		}
		cfg := driver.Config{Dir: filepath.Join(root, "sub")}
		if err := vet.Project(cfg, ".x/**"); (err != nil) != test.refused {
			t.Errorf("%s with %q: got %v, want refused to be %t", test.name, test.text, err, test.refused)
		}
		trusted, atHome := cfg, cfg
		trusted.Trusted, atHome.Harness.Env = true, []string{"HOME=" + root, "USERPROFILE=" + root}
		if vet.Project(trusted, ".x/**") != nil || vet.Project(atHome, ".x/**") != nil {
			t.Errorf("%s was refused in a trusted project, or as the user's own", test.name)
		}
	}
}

func TestSymlinksAreFollowedButNotInCircles(t *testing.T) {
	root, shared := t.TempDir(), t.TempDir()
	for link, target := range map[string]string{"a": root, "b": root, "c": root, "shared": shared} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(shared, "SKILL.md"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if got := vet.ProjectFiles(driver.Config{Dir: root}, "**/*.md"); len(got) != 1 {
		t.Errorf("got %q, want the linked file once", got)
	}
}
