//go:build unix

package cli

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
)

func TestFormats(t *testing.T) {
	u := newUser(t)
	text := u.reins("run", "-s", "my chat", "echo", "hi").exits(0, "load · ask", "Done in", `reins run -s 'my chat'`)
	equal(t, text.stdout.String(), "hi\n")

	quiet := u.reins("run", "--format", "QUIET", "echo hi").exits(0)
	equal(t, quiet.stdout.String(), "hi\n")
	equal(t, quiet.stderr.String(), "")

	printed := u.do("run", "-s", "j", "-f", "json", "echo hi")
	holds(t, printed, `"type":"run.started"`, `"type":"run.completed"`)
	lacks(t, printed, `"type":"native"`)
	equal(t, u.do("events", "j"), printed)
	_, rest, _ := strings.Cut(printed, "\n")
	equal(t, u.do("events", "j", "--after", "1"), rest)
	holds(t, u.do("help", "sessions", "show"), "--follow")
	holds(t, u.do("run", "--raw", "-f", "json", "echo hi"), `"type":"native"`)
}

func TestMistakesAreNamedAndStartNothing(t *testing.T) {
	u := newUser(t)
	u.WriteFile("empty.json", "")
	for line, want := range map[string]string{
		"rn":                           `did you mean "run"?`,
		"rn -s a x":                    `did you mean "run"?`,
		"explain this":                 "reins run 'explain this'",
		"help nonsense":                `no help on "nonsense"`,
		"help sessions shw":            `did you mean "show"?`,
		"mcp imprt":                    `did you mean "import"?`,
		"mcp import clade":             `did you mean "claude"?`,
		"mcp --allow write":            "read, edit, shell, fetch or other",
		"mcp -C nowhere":               "is not a folder",
		"skills -C nowhere":            "is not a folder",
		"login":                        "reins harnesses",
		"sessions --json":              "use --format json",
		"diff -s a":                    "the session is an argument",
		"run -model m x":               "write --model",
		"run -harness=load x":          "write --harness",
		"worktree merge":               "has no worktree",
		"version":                      "--version",
		"completion csh":               `unknown command "csh"`,
		"sessions shw":                 `did you mean "show"?`,
		"sessions show":                "SESSION is missing",
		"cancel a b":                   `unexpected argument "b"`,
		"events a":                     `there is no session "a"`,
		"events a --after -1":          "use a whole number",
		"harnesses clade":              `did you mean "claude"?`,
		"install load":                 "no npm package",
		"install claude codx":          `did you mean "codex"?`,
		"trust nowhere":                "is not a folder",
		"keeper":                       "starts this command itself",
		"run":                          "there is no prompt",
		"run --permision ask x":        "did you mean --permission?",
		"run -p yolo x":                "use ask, auto, no-shell or readonly",
		"run -t 5 x":                   "such as 90s",
		"run -s a -H clade x":          `did you mean "claude"?`,
		"run -s a -c x":                "keep one",
		"run -s ses_none x":            "there is no session",
		"run --session= x":             "--session is empty",
		"run -c x":                     "no session in this folder",
		"run -C nowhere x":             "is not a folder",
		"run --add-dir nowhere x":      "is not a folder",
		"run --allow write x":          "read, edit, shell, fetch or other",
		"run --attach none.png x":      "--attach: open none.png",
		"run --instructions @none x":   "--instructions: open none",
		"run --schema empty.json x":    "empty.json is empty",
		"run --schema {nope x":         "schema",
		"run --scripted -H load x":     "cannot be scripted",
		"run --scripted --keep 1m x":   "leave out --keep",
		"sessions export a --format x": "use markdown or json",
	} {
		equal(t, u.reins(strings.Fields(line)...).exits(exitUsage, want).stdout.String(), "")
	}
	equal(t, u.do("sessions", "-f", "json"), "[]\n")
}

func TestSessionKeepsOnlyWhatIsSafeToKeep(t *testing.T) {
	u := newUser(t)
	extra := u.Mkdir("extra")
	u.do("run", "-s", "a", "-p", "auto", "--allow", "edit", "--trust", "--add-dir", extra, "--instructions", "Be brief.", "echo 1")
	want := reins.Settings{Harness: "load", AddDirs: []string{extra}, Instructions: "Be brief."}
	if diff := cmp.Diff(want, u.info("a").Settings); diff != "" {
		t.Error(diff)
	}
	u.reins("run", "-c", "permit edit").exits(exitDenied, "nobody to ask", "reins run -s a")

	u.reins("run", "-c", "-p", "no-shell", "--mode", "plan", "--best-effort", "--add-dir", extra, "echo 2").exits(0, "--mode agent")
	want.Permission, want.Mode = reins.NoShell, reins.ModePlan
	if diff := cmp.Diff(want, u.info("a").Settings); diff != "" {
		t.Error(diff)
	}
	u.reins("run", "-s", "a", "-C", extra, "x").exits(exitUsage, "leave out --dir")
}

func TestSafetyARunDoesNotInheritAuto(t *testing.T) {
	u := newUser(t)
	s := u.serve()
	s.play("a", "permit edit", "permission: allow")
	u.reins("run", "-c", "permit edit").exits(exitDenied, "on auto elsewhere, but this run uses ask", "--permission auto")
	lacks(t, u.reins("run", "-c", "-p", "auto", "permit edit").exits(0).stderr.String(), "elsewhere")
	equal(t, u.info("a").Settings.Permission, reins.Auto)

	u.configure(`permission = "auto"`)
	lacks(t, u.reins("run", "-c", "permit edit").exits(0).stderr.String(), "elsewhere")
	must(t, s.Process.Signal(os.Interrupt))
	s.exits(0)
}

func TestContinueStaysInItsFolder(t *testing.T) {
	u := newUser(t)
	elsewhere := u.Mkdir("elsewhere")
	u.do("run", "-s", "here", "echo 1")
	u.reins("run", "-s", "there", "-C", elsewhere, "echo 2").exits(0, "Working in "+elsewhere)
	u.reins("run", "-c", "echo 3").exits(0, "-s here")
	u.reins("run", "-c", "-C", elsewhere, "echo 4").exits(0, "-s there")
}

func TestDenialSuggestsARuleThatWorks(t *testing.T) {
	u := newUser(t)
	denied := u.reins("run", "-H", "asker", "make test").exits(exitDenied, "--allow 'shell:make test'")
	equal(t, denied.stdout.String(), "it was refused\n")
	equal(t, u.do("run", "-H", "asker", "--allow", "shell:make test", "make test"), "it was granted\n")
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	u := newUser(t)
	u.WriteFile("rules.md", "\ufeffBe brief.\r\nBe kind.\r\n")
	u.WriteFile("shape.json", "\ufeff{\"type\": \"object\",\r\n\"required\": [\"n\"]}\r\n")
	u.WriteFile("notes.txt", "some notes")
	equal(t, u.do("run", "-s", "a", "--instructions", "@rules.md", "--schema", "shape.json", "-a", "notes.txt", `echo {"n":1}`), `{"n":1}`+"\n")
	equal(t, u.info("a").Settings.Instructions, "Be brief.\nBe kind.\n")
	holds(t, u.do("sessions", "show", "a"), "attached notes.txt")

	misfit := u.reins("run", "--schema", "shape.json", `echo {"m":1}`).exits(exitFailed, "schema")
	equal(t, misfit.stdout.String(), "")
}

func TestStdin(t *testing.T) {
	u := newUser(t)
	fromFile := func(content string, args ...string) *command {
		c := u.reins(append([]string{"run", "-f", "quiet"}, args...)...)
		f, err := os.Open(u.WriteFile("stdin", content))
		must(t, err)
		t.Cleanup(func() { f.Close() })
		c.Stdin = f
		return c
	}
	equal(t, fromFile("the diff\n", "review").exits(0).stdout.String(), "review\n\nthe diff\n")
	equal(t, fromFile("\xff\xfeh\x00i\x00").exits(0).stdout.String(), "hi\n")
	fromFile("caf\xe9").exits(0, "not UTF-8")
	fromFile("\x89PNG\x00").exits(exitUsage, "--attach")
	fromFile(strings.Repeat("x", reins.MaxPromptBytes+1)).exits(exitUsage, "8 MiB")

	silent := u.reins("run", "echo hi")
	_, err := silent.StdinPipe()
	must(t, err)
	equal(t, silent.exits(0, "open but silent").stdout.String(), "hi\n")

	slow := u.reins("run", "review", "-")
	slow.Stderr = &slow.stdout
	pipe, err := slow.StdinPipe()
	must(t, err)
	slow.start().shows("Waiting for the end of stdin")
	_, err = io.WriteString(pipe, "the late diff")
	must(t, err)
	must(t, pipe.Close())
	holds(t, slow.exits(0).stdout.String(), "review\n\nthe late diff")
}

func TestClosedStdoutCancelsTheRun(t *testing.T) {
	u := newUser(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	must(t, reader.Close())
	run := u.reins("run", "-s", "a", "pace 100000 10")
	run.Stdout = writer
	run.exits(exitCancelled, "stdout was closed")

	events := u.reins("events", "a")
	events.Stdout = writer
	equal(t, events.exits(0).stderr.String(), "")
}
