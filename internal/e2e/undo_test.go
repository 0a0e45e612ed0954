//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func (u *user) shell(script string) string {
	u.t.Helper()
	out, err := u.Command("bash", "-ec", script).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestUndoAfterARealHarnessesShell(t *testing.T) {
	testbed.Real(t, claude.New())
	t.Parallel()
	u, model := withModel(t)
	u.shell(`echo 1 | tee changed deleted staged tool -- '-odd "name"' $'new\nline' 日本語; seq 50 >old; printf '\0\1' >binary
		chmod +x tool; git add -A; git commit -qm first; echo 2 >staged; git stash -q
		echo 3 >staged; git add staged; echo 4 | tee staged changed untracked`)
	state := func() string {
		return u.shell(`find . -name .git -prune -o -type f -printf '%p %m ' -exec od -An -c {} \; | sort
			git ls-files --stage; git for-each-ref; git stash list`)
	}
	before := state()

	model.Script(reinstest.Run(`echo 5 | tee changed staged -- '-odd "name"' $'new\nline' added; rm deleted untracked 日本語
		mv old new; printf '\0\2' >binary; chmod -x tool`), reinstest.Say("done"))
	if files := only[event.FilesChanged](u.complete("--harness", "claude", "--permission", "auto", "edit")).Files; len(files) != 11 {
		t.Fatalf("got %d changes, want 11: %+v", len(files), files)
	}
	after, patch := state(), u.start("diff").exits(0).stdout
	undo := func(want string) {
		t.Helper()
		if u.start("undo").exits(0); state() != want {
			t.Fatalf("got:\n%s\nwant:\n%s", state(), want)
		}
	}
	undo(before)
	undo(after)
	undo(before)

	model.Script(reinstest.Say("I see"))
	u.complete("what now?")
	if requests := model.Requests(); requests[len(requests)-1].Count("The user undid changes") != 1 {
		t.Error("the model was not told of the undo")
	}
	apply := u.Command("git", "apply")
	apply.Stdin = strings.NewReader(patch)
	if out, err := apply.CombinedOutput(); err != nil || state() != after {
		t.Errorf("git apply: %v\n%s", err, out)
	}
}

func TestUndoAfterAKill(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	u.WriteFile("a", "before")
	c := u.submit("hang")
	await[event.MessageDelta](c)
	u.WriteFile("a", "during")
	log := u.kill(c, func() { u.start("undo").exits(0) })
	if files := only[event.FilesChanged](log).Files; len(files) != 1 || u.ReadFile("a") != "before" {
		t.Errorf("the changes are %+v, and the file holds %q", files, u.ReadFile("a"))
	}
}
