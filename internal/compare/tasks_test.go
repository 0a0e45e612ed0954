//go:build unix

package compare

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/reins/reins"
)

const twoTasks = `# Ours.
[[task]]
name = "parser"
prompt = """
Fix the parser.
Keep its API, café."""
check = 'go test -run "\w+" ./parser'

[[task]]
prompt = "Add a flag."
`

func readText(t *testing.T, text string) ([]Task, error) {
	path := filepath.Join(t.TempDir(), "tasks.toml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadTasks(path)
}

func TestTasksAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoTasks)
	must(t, err)
	for _, text := range []string{
		twoTasks, utf16, "\ufeff" + strings.ReplaceAll(twoTasks, "\n", "\r\n"), "\n\n" + strings.TrimSpace(twoTasks),
		strings.NewReplacer("[[task]]", "  [[ Tasks ]]", "prompt", "\tPROMPT").Replace(twoTasks),
	} {
		tasks, err := readText(t, text)
		must(t, err)
		same(t, tasks, []Task{{"parser", "Fix the parser.\nKeep its API, café.", `go test -run "\w+" ./parser`}, {Prompt: "Add a flag."}})
	}
}

func TestAFaultInTasksHasItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "1: there is no task",
		"\nFix the parser\n":                  "2: not a TOML file of tasks",
		"check = 'x'\n" + twoTasks:            "1: check belongs to no task",
		"[task]\nprompt = 'x'":                "1: unknown heading",
		twoTasks + "chek = 'x'":               `11: unknown key "chek": did you mean "check"?`,
		twoTasks + "prompt = 'x'":             "11: this task has a prompt already",
		twoTasks + "check = ['make']":         "11: check is not text",
		twoTasks + "check = make":             "11: not valid TOML",
		twoTasks + "check = \"make":           "11: not valid TOML",
		twoTasks + "check =":                  "11: not valid TOML",
		twoTasks + "check = '''make\n\n":      "11: not valid TOML",
		twoTasks + "check = “make”":           "11: not valid TOML at U+201C",
		twoTasks + "check = 'caf\xe9'":        "11: this is not UTF-8",
		twoTasks + "name = 'parser'":          `9: the task on line 2 is named "parser" too`,
		twoTasks + "[[task]]\nprompt = ' '\n": "11: this task has no prompt",
	} {
		_, err := readText(t, text)
		refused(t, err, reins.ErrInvalid, "tasks.toml:"+want)
	}
}
