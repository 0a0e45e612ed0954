//go:build unix

package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/event"
)

// aged makes git trust the times of the files, as it does of any but the newest.
const aged = "; find . -name .git -prune -o -type f -exec touch -t 202001010000 {} +; git update-index -q --refresh || true"

func TestUndoAndRedo(t *testing.T) {
	for name, c := range map[string]struct{ setup, run, want string }{
		"every kind of change": {
			`echo a >changed; echo b >deleted; seq 50 >old; printf '\0\1' >binary; echo c >script; echo d >tool; chmod +x tool
			ln -s changed link; commit`,
			`echo x >>changed; rm deleted tool; mv old new; printf '\0\2' >binary; chmod +x script; ln -sf new link; mkdir -p a/b; : >a/b/added`,
			"added a/b/added, modified binary, modified changed, deleted deleted, modified link, renamed old new, modified script, deleted tool",
		},
		"a dirty tree": {
			`echo 1 >staged; echo 1 >edited; echo 1 >gone; commit; echo 2 >edited; git stash -q
			echo 2 >staged; git add staged; echo 3 >staged; echo 4 >edited; rm gone; echo 5 >loose; echo 6 >meant; git add -N meant`,
			`echo x >staged; echo y >edited; echo z >gone; rm loose meant`,
			"modified edited, added gone, deleted loose, deleted meant, modified staged",
		},
		"no commit and no index": {`echo a >a`, `echo b >a; echo c >c`, "modified a, added c"},
		"no commit":              {`echo a >a; git add a`, `rm a`, "deleted a"},
		"a merge in conflict": {
			`echo 0 >a; commit; git checkout -qb b; echo 1 >a; commit; git checkout -q main; echo 2 >a; commit; git merge b || true`,
			`echo 3 >a`, "modified a",
		},
		"files and folders swap": {
			`echo a >file; mkdir -p folder/deep linked; echo b >folder/deep/b; echo c >linked/c; commit`,
			`rm -r file folder; mkdir file; echo d >file/d; echo e >folder; mv linked real; ln -s real linked`,
			"deleted file, added file/d, added folder, deleted folder/deep/b, added linked, renamed linked/c real/c",
		},
		"the same size, at once": {`echo a >a; commit`, `echo b >a`, "modified a"},
		"autocrlf": {
			`git config core.autocrlf true; printf 'a\r\nb\r\n' >crlf; printf 'a\r\nb\n' >mixed; echo a >lf; commit` + aged,
			`echo x | tee crlf mixed lf`, "modified crlf, modified lf, modified mixed",
		},
		"attributes": {
			`mkdir d; printf '*.txt text\n*.c ident\n' >d/.gitattributes; printf 'a\r\n' >d/a.txt; echo '$Id: 1 $' >d/a.c; commit` + aged,
			`rm d/a.txt d/a.c`, "deleted d/a.c, deleted d/a.txt",
		},
		"a filter that keeps the size": {
			`git config filter.up.clean 'tr a-z A-Z'; mkdir .git/info; echo 'a filter=up' >.git/info/attributes; echo abc >a; echo b >b; commit` + aged,
			`rm a`, "deleted a",
		},
		"files that git is told not to look at": {
			`echo 1 >a; echo 1 >b; commit; git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 22 | tee a b`,
			`echo 333 | tee a b`, "modified a, modified b",
		},
		"a split index": {`echo a >a; commit; git update-index --split-index`, `echo bb >a`, "modified a"},
		"a sparse index": {
			`mkdir in out; echo a >in/a; echo b >out/b; commit; git sparse-checkout set --sparse-index in`, `echo bb >in/a`, "modified in/a",
		},
		"sha256": {`rm -rf .git; git init -q --object-format=sha256; mkdir d; echo a >d/a; commit`, `echo b >d/a`, "modified d/a"},
		"an ignored file that git tracks": {
			`echo '*.env' >.gitignore; echo a >a.env; git add -f a.env; commit`, `echo b >a.env`, "modified a.env",
		},
		"a file that is ignored no longer": {
			`printf '.env\nbuild/\n' >.gitignore; echo secret >.env; mkdir build; echo a >build/a; commit`, `: >.gitignore`, "modified .gitignore",
		},
		"a file that comes to be ignored": {`echo a >a`, `echo a >.gitignore; echo b >a`, "added .gitignore, modified a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, c.setup)
			before, theirs := d.files(), files(t, d.Path(".git"))
			changes := d.run(c.run)
			after := d.files()
			same(t, "the changes", d.list(changes), c.want)

			done := d.undo(changes)
			same(t, "the files after the undo", d.files(), before)
			d.undo(done)
			same(t, "the files after undoing that", d.files(), after)
			same(t, "the user's .git", files(t, d.Path(".git")), theirs)
		})
	}
}

func TestLinesAreCounted(t *testing.T) {
	d := newDesk(t, `seq 20 >a; printf '\0' >b; seq 3 >z; commit`)
	changes := d.run(`mv a c; echo x >>c; printf '\0\0' >b; printf '1\nx\ny\n' >z`)
	same(t, "the files", must(d.Files(t.Context(), changes))(t), []event.FileChange{
		{Path: "b", Status: event.FileModified, Binary: true},
		{Path: "c", From: "a", Status: event.FileRenamed, Added: 1},
		{Path: "z", Status: event.FileModified, Added: 2, Removed: 2},
	})
}

func TestAPatchLeavesOutWhatDoesNotFit(t *testing.T) {
	d := newDesk(t, "")
	patch, truncated, err := d.PatchWithin(t.Context(), d.run(`echo a >a; seq 1000 >big; echo c >c`), 500)
	if err != nil || !truncated || strings.Contains(patch, "big") || !strings.Contains(patch, "+a\n") || !strings.HasSuffix(patch, "+c\n") {
		t.Fatalf("truncated %v, %v:\n%s", truncated, err, patch)
	}
}

func TestSafetyUndoStopsAtTheWorkOfOthers(t *testing.T) {
	for name, c := range map[string]struct {
		run, then string
		want      []string
	}{
		"an edit":                      {`echo 2 | tee a d/b`, `echo 3 >a`, []string{"a"}},
		"a deletion":                   {`echo 2 | tee a d/b`, `rm a`, []string{"a"}},
		"a mode":                       {`echo 2 >a`, `chmod +x a`, []string{"a"}},
		"an edit of a new file":        {`echo 2 >new`, `echo 3 >new`, []string{"new"}},
		"a new file of the old name":   {`rm a`, `echo 3 >a`, []string{"a"}},
		"a folder in the file's place": {`rm a`, `mkdir a; echo 3 >a/mine`, []string{"a/mine"}},
		"a file in the folder's place": {`rm -r d`, `echo 3 >d`, []string{"d"}},
		"a link out of the checkout":   {`rm -r d`, `ln -s "$HOME" d`, []string{"d"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, `mkdir d; echo 1 | tee a d/b; commit`)
			before, changes := d.files(), d.run(c.run)
			d.sh(c.then)
			mine := d.files()
			_, err := d.Apply(t.Context(), changes.Reverse(), false)
			conflict, ok := errors.AsType[*ConflictError](err)
			if !ok {
				t.Fatalf("got %v", err)
			}
			same(t, "the conflicts", conflict.Paths, c.want)
			same(t, "the files after the refusal", d.files(), mine)

			done := must(d.Apply(t.Context(), changes.Reverse(), true))(t)
			same(t, "the files after forcing it", d.files(), before)
			same(t, "the home", files(t, d.Home), map[string]string{})
			d.undo(done)
			same(t, "the files after undoing that", d.files(), mine)
		})
	}
}

func TestAnEditBetweenTwoRunsIsAConflict(t *testing.T) {
	d := newDesk(t, `echo 1 >a`)
	first := d.run(`echo 2 >>a`)
	d.sh(`echo mine >>a`)
	_, err := d.Apply(t.Context(), Sum(first, d.run(`echo 3 >>a`)).Reverse(), false)
	same(t, "the error", fmt.Sprint(err), `changed since: "a"`)
}

func TestSafetyAFailedUndoChangesNothing(t *testing.T) {
	d := newDesk(t, `mkdir d z; echo 1 | tee a d/b z/c`)
	changes := d.run(`echo 2 | tee a z/c; rm -r d`)
	after := d.files()
	// No file system takes this name, though a tree can hold it.
	steps := append(changes.Reverse(), Change{Path: "zz/" + strings.Repeat("n", 300), To: changes[0].From})
	if _, err := d.Apply(t.Context(), steps, false); err == nil {
		t.Fatal("it succeeded")
	}
	same(t, "the files", d.files(), after)
	same(t, "the top folder", d.sh(`ls -A`), ".git\na\nz\n")
}

func TestUndoKeepsPermissionsAndTheWorkspace(t *testing.T) {
	d := newDesk(t, `echo 1 >key; chmod 600 key; mkdir sub`).in("sub")
	d.undo(d.run(`echo 2 >key; mkdir sub/new; echo 3 >sub/new/a`))
	same(t, "the mode", must(os.Stat(d.Path("key")))(t).Mode(), 0o600)
	same(t, "the folders", d.sh(`find sub`), "sub\n")
}

func TestUndoOutlivesTheUsersObjects(t *testing.T) {
	d := newDesk(t, `echo staged >a; echo other >b; git add a b`+aged)
	changes := d.run(`echo run >a`)
	d.sh(`git read-tree --empty; git add a; echo c >c; git add c; git gc -q --prune=now`)
	d.undo(Sum(changes, d.run(`rm b`)))
	same(t, "the files", d.ReadFile("a")+d.ReadFile("b"), "staged\nother\n")
}

func TestSafetyNoCommandOfTheRepositoryRuns(t *testing.T) {
	d := newDesk(t, `
		printf '#!/bin/sh\necho "$0 $*" >>"$HOME/ran"; cat\n' >"$HOME/spy"; chmod +x "$HOME/spy"
		for dir in sub .; do (
			git init -q $dir; cd $dir; echo '* filter=f diff=f' >.gitattributes; echo 1 >a; commit 2>/dev/null
		) done
		for dir in sub .; do (
			cd $dir; mkdir -p .git/hooks; cp "$HOME/spy" .git/hooks/post-index-change
			for key in core.fsmonitor filter.f.clean filter.f.smudge diff.f.textconv diff.f.command diff.external; do
				git config $key "$HOME/spy"; git config --global $key "$HOME/spy"
			done
			git config --global core.hooksPath "$PWD/.git/hooks"
		) done`)
	changes := d.run(`echo 2 | tee a sub/a`)
	if patch := must(d.Patch(t.Context(), changes))(t); !strings.HasSuffix(patch, "-1\n+2\n") {
		t.Errorf("the patch is:\n%s", patch)
	}
	d.undo(changes)
	if ran := filepath.Join(d.Home, "ran"); d.Exists(ran) {
		t.Fatalf("these ran:\n%s", d.ReadFile(ran))
	}
}

func TestWhatIsLeftOut(t *testing.T) {
	const nest = `git init -q sub; (cd sub; echo 1 >a; commit); `
	huge := fmt.Sprintf("dd of=huge bs=1 count=0 seek=%d 2>/dev/null", maxFileBytes+1)
	for name, c := range map[string]struct {
		setup, run string
		skipped    []string
	}{
		"an ignored file":                  {`echo '*.o' >.gitignore; echo 1 >a.o`, `echo 2 | tee a.o b.o`, nil},
		"an excluded file":                 {`mkdir .git/info; echo a >.git/info/exclude; echo 1 >a`, `rm .git/info/exclude`, nil},
		"a file that the user ignores":     {`echo a >"$HOME/ig"; git config core.excludesFile '~/ig'`, `echo 1 >a`, nil},
		"a new repository":                 {``, `git init -q sub; echo 1 >sub/a`, nil},
		"a repository that is one no more": {nest, `rm -rf sub/.git`, nil},
		"a submodule":                      {nest + `commit`, `cd sub; echo 2 >a; commit`, nil},
		"a submodule that is one no more":  {nest + `commit`, `git rm -q --cached sub; rm -rf sub/.git`, nil},
		"a pipe in a file's place":         {`echo 1 >a; commit`, `rm a; mkfifo a`, []string{"a"}},
		"a huge file":                      {``, huge, []string{"huge"}},
		"a file that grows huge":           {`echo 1 >huge; commit`, huge, []string{"huge"}},
		"a huge file that shrinks":         {huge, `echo 1 >huge`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, c.setup)
			before := d.snap()
			d.sh("echo x >seen; " + c.run)
			after := d.snap()
			same(t, "the changes", d.list(must(d.Changes(t.Context(), before, after))(t)), "added seen")
			same(t, "the skipped files", d.Skipped(before, after), c.skipped)
		})
	}
}

func TestTheHeaviestFolderIsSkipped(t *testing.T) {
	s := survey{take: map[string]candidate{"main.go": {}, "deps/tracked": {indexed: true}, "src/a": {}}, gaps: map[string]gap{}}
	for i := range maxNewFiles {
		s.take[fmt.Sprint("deps/", i)] = candidate{}
	}
	s.trim()
	if len(s.take) != 3 || len(s.gaps) != maxNewFiles || s.gaps["deps/0"] != skipped {
		t.Fatalf("took %d files and skipped %d", len(s.take), len(s.gaps))
	}
}

func TestAFileIsNotFollowedOnceIgnored(t *testing.T) {
	d := newDesk(t, `echo 1 >secret`)
	d.run(`echo secret >.gitignore`)
	same(t, "the changes", d.list(d.run(`echo 2 >secret`)), "")
}

func TestOurOwnDataIsLeftOut(t *testing.T) {
	d := newDesk(t, `mkdir 'my [data]'`)
	d.ReinsHome = d.Path("my [data]")
	d = d.in(".")
	same(t, "the changes", d.list(d.run(`echo 1 >a; echo 1 >'my [data]/log'`)), "added a")
}

func TestWorktreesShareStates(t *testing.T) {
	d := newDesk(t, `echo 1 | tee a b; commit; git worktree add -q "$HOME/linked"; echo 2 >a; rm b; echo 3 >c`)
	linked := d.in(filepath.Join(d.Home, "linked"))
	if err := linked.Restore(t.Context(), d.snap()); err != nil {
		t.Fatal(err)
	}
	same(t, "the worktree's files", linked.files(), d.files())
}

func TestOutsideGit(t *testing.T) {
	d := newDesk(t, `mkdir "$HOME/.git"`)
	if _, err := d.store.Open(d.Home); !errors.Is(err, ErrNoRepository) {
		t.Fatalf("got %v", err)
	}
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	d := newDesk(t, `echo 1 >a; commit`)
	for i, name := range []string{"index", "index.lock", "HEAD"} {
		changes := d.around(func() {
			d.WriteFile(d.path(name), "damaged")
			d.WriteFile("a", fmt.Sprint(i, name))
		})
		same(t, "the changes", d.list(changes), "modified a")
	}
}

func TestSnapshotsAtOnceAgree(t *testing.T) {
	d := newDesk(t, `for i in $(seq 20); do echo $i >$i; done`)
	states := make([]State, 6)
	errs := make([]error, len(states))
	var all sync.WaitGroup
	for i := range states {
		all.Go(func() { states[i], errs[i] = d.Snapshot(t.Context()) })
	}
	all.Wait()
	for _, state := range must(states, errors.Join(errs...))(t) {
		same(t, "the state", state, states[0])
	}
}

func TestPruneKeepsOnlyWhatIsHeld(t *testing.T) {
	d := newDesk(t, `mkdir d; echo 1 >d/committed; commit; echo kept >d/a`)
	want, kept := d.files(), d.snap()
	dropped := d.run(`echo dropped >d/a`)[0].To
	prune := func(states ...State) {
		if err := d.store.Prune(t.Context(), d.Name, func() ([]State, error) { return states, nil }); err != nil {
			t.Fatal(err)
		}
	}
	if prune(kept); d.objects().has(dropped.id) {
		t.Error("a version that nobody holds is left")
	}
	if err := d.Restore(t.Context(), kept); err != nil {
		t.Fatal(err)
	}
	same(t, "the files", d.files(), want)
	if prune(); d.Exists(d.home) {
		t.Error("the folder is left")
	}
}
