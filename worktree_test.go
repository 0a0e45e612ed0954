//go:build unix

package reins_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// A grove is a repository, and an agent that runs each prompt that begins "$" in a shell.
type grove struct {
	*rig.Rig
	t     *testing.T
	agent *model
}

func newGrove(t *testing.T, opts reins.Options, setup string) *grove {
	g := &grove{t: t, agent: newModel("a", map[string]func(*turn){})}
	g.agent.prompt = func(ctx context.Context, c *conn, turn *driver.Turn) error {
		if script, ok := strings.CutPrefix(turn.Text, "$"); ok {
			say(turn, "ran "+g.in(c.Dir, script))
			return nil
		}
		return obey(ctx, c, turn)
	}
	// Reins itself has no name to commit under.
	g.Rig, _ = stageHub(t, opts, func(b *testbed.Bed) { b.Setenv("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "EMAIL") }, g.agent)
	g.sh("git config user.useConfigOnly true; " + setup)
	return g
}

const committed = "seq 10 >a; echo b >b; echo '*.log' >.gitignore; git add .; git commit -qm first; "

func (g *grove) sh(script string) string { return g.in(g.Bed.Dir, script) }

func (g *grove) in(dir, script string) string {
	cmd := g.Bed.Command("sh", "-ec", "export GIT_AUTHOR_NAME=t GIT_COMMITTER_NAME=t GIT_AUTHOR_EMAIL=t@t GIT_COMMITTER_EMAIL=t@t; "+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		g.t.Errorf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (g *grove) begin() *reins.Session {
	return must(g.NewSession(g.Ctx, reins.SessionOptions{Dir: g.Bed.Dir, Worktree: true}))
}

func (g *grove) dir(s *reins.Session) string { return must(s.Info(g.Ctx)).Dir }

// files is a snapshot by relative path.
func (g *grove) files(dir string) map[string]string {
	files := map[string]string{}
	for path, content := range testbed.Snapshot(g.t, dir) {
		if name := must(filepath.Rel(dir, path)); name != ".git" {
			files[name] = content
		}
	}
	return files
}

func (g *grove) discard(s *reins.Session) error {
	return s.DiscardWorktree(g.Ctx, reins.DiscardOptions{})
}

// traces lists the refs and the worktrees that the repository has of ours.
func (g *grove) traces() string {
	return g.sh("git for-each-ref --format='%(refname)' | grep reins || true; git worktree list | tail -n +2")
}

func outline(d reins.Diff, err error) (lines []string) {
	for _, f := range must(d, err).Files {
		lines = append(lines, fmt.Sprint(f.Status, " ", f.Path))
	}
	return lines
}

func TestAWorktreeStartsFromWhatTheUserSeesAndMergesOnlyItsOwnWork(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed+`seq 20 40 >old; echo gone >gone; echo x >run; git add .; git commit -qm second
		echo stashed >b; git stash -q; echo staged >b; git add b; echo more >>b; echo new >untracked; echo x >x.log`)
	const untouched = "git ls-files --stage; git stash list; git rev-parse HEAD --symbolic-full-name HEAD"
	before := g.sh(untouched)
	s := g.begin()
	equal(t, "status", g.in(g.dir(s), "git status -s"), g.sh("git status -s"))
	equal(t, "work at the start", outline(s.DiffWorktree(g.Ctx, reins.DiffOptions{})), nil)

	g.Ask(s, `$sed -i 1s/1/one/ a; git mv old new; git commit -qm work a old new; rm gone; chmod +x run; ln -s a link
		printf '\0\1' >bin; echo x >'-é "*
'; echo untracked >>.gitignore; echo x >forced.log; git add -f forced.log; echo x >junk.log`)
	holds(t, g.agent.standing[0], "git worktree "+g.dir(s))
	work := []string{
		"added -é \"*\n", "modified .gitignore", "modified a", "added bin", "added forced.log", "deleted gone", "added link", "renamed new", "modified run",
	}
	g.sh("test -e gone; test ! -e bin; sed -i 10s/10/ten/ a")
	d := must(s.DiffWorktree(g.Ctx, reins.DiffOptions{}))
	equal(t, "work", outline(d, nil), work)
	equal(t, "counts", d.Files[2:4], []event.FileChange{
		{Path: "a", Status: event.FileModified, Added: 1, Removed: 1}, {Path: "bin", Status: event.FileAdded, Binary: true},
	})
	g.sh("git apply --check " + g.Bed.WriteFile(g.Bed.Home+"/patch", d.Patch))

	equal(t, "merged", outline(s.MergeWorktree(g.Ctx)), work)
	want := g.files(g.dir(s))
	delete(want, "junk.log")
	want["x.log"], want["a"] = g.files(g.Bed.Dir)["x.log"], strings.Replace(want["a"], "10", "ten", 1)
	equal(t, "files", g.files(g.Bed.Dir), want)
	equal(t, "index, stash and branch", g.sh(untouched), before)

	g.sh("rm bin")
	g.Ask(s, "$echo x >later")
	equal(t, "merged again", outline(s.MergeWorktree(g.Ctx)), []string{"added later"})
	must(0, g.discard(s))
	equal(t, "only the branch with commits is left", g.traces(), "refs/heads/"+must(s.Info(g.Ctx)).Worktree.Branch+"\n")
}

func TestAConflictChangesNeitherSide(t *testing.T) {
	for name, c := range map[string]struct{ theirs, ours, file string }{
		"one line":                    {"echo 1 >b", "echo 2 >b", "b"},
		"committed since":             {"echo 1 >b", "echo 2 >b; git commit -qam later", "b"},
		"deleted":                     {"echo 1 >b", "rm b", "b"},
		"both added":                  {"echo 1 >c", "echo 2 >c", "c"},
		"a file for a folder":         {"echo 1 >c", "mkdir c; echo 2 >c/d", "c"},
		"an ignored file":             {"echo 1 >x.log; git add -f x.log", "echo 2 >x.log", "x.log"},
		"a folder of ignored files":   {"echo 1 >c", "mkdir c; echo 2 >c/x.log", "c/x.log"},
		"an ignored file as a parent": {"mkdir x.log; echo 1 >x.log/c; git add -f x.log", "echo 2 >x.log", "x.log"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGrove(t, reins.Options{}, committed)
			s := g.begin()
			g.in(g.dir(s), "echo fine >other; "+c.theirs)
			g.sh(c.ours)
			before := testbed.Snapshot(t, g.Bed.Dir, g.dir(s))
			_, err := s.MergeWorktree(g.Ctx)
			conflict, _ := errors.AsType[*reins.ConflictError](err)
			equal(t, "conflict", conflict, &reins.ConflictError{Paths: []string{c.file}})
			is(t, g.discard(s), reins.ErrUnmerged)
			equal(t, "files", testbed.Snapshot(t, g.Bed.Dir, g.dir(s)), before)
		})
	}
}

func TestSafetyUnmergedWorkIsRemovedOnlyByForce(t *testing.T) {
	for name, work := range map[string]string{
		"untracked":                      "echo x >c",
		"committed":                      "echo x >b; git commit -qam work",
		"committed, in a deleted folder": "echo x >b; git commit -qam work; rm -r $PWD",
		"a repository inside":            "git init -q c; git -C c commit -q --allow-empty -m work",
		"one without a commit":           "git init -q c; echo x >c/d",
		"assumed unchanged":              "git update-index --assume-unchanged b; echo x >b",
		"skipped":                        "git update-index --skip-worktree b; echo x >b",
		"cut off from git":               "echo x >c; rm .git",
	} {
		t.Run(name, func(t *testing.T) {
			g := newGrove(t, reins.Options{}, committed)
			s := g.begin()
			dir := g.dir(s)
			g.in(dir, work)
			before := g.files(dir)
			is(t, g.discard(s), reins.ErrUnmerged)
			is(t, s.Delete(g.Ctx), reins.ErrUnmerged)
			equal(t, "files", g.files(dir), before)
			must(0, s.DiscardWorktree(g.Ctx, reins.DiscardOptions{Force: true}))
			equal(t, "what is left", fmt.Sprint(g.Bed.Exists(dir), g.traces()), "false")
			must(0, s.Delete(g.Ctx))
		})
	}
}

func TestWorkThatWasMergedWithGitIsNotInTheWay(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed)
	s := g.begin()
	g.Ask(s, "$echo x >b; git commit -qam work")
	g.sh("git merge -q " + must(s.Info(g.Ctx)).Worktree.Branch)
	must(0, s.Delete(g.Ctx))
	equal(t, "what is left", g.traces(), "")
}

func TestAForkDoesNotTakeItsSessionsCommitsWithIt(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed)
	s := g.begin()
	g.in(g.dir(s), "echo x >b; git commit -qam work")
	fork := must(s.Fork(g.Ctx, reins.ForkOptions{}))
	must(s.MergeWorktree(g.Ctx))
	must(0, errors.Join(g.discard(s), g.discard(fork)))
	holds(t, g.sh("git log --branches --format=%s"), "work")
}

func TestAMergeSeesWhatGitWasToldToOverlook(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed+"git config core.ignoreStat true; git update-index --skip-worktree a; echo mine >>a")
	s := g.begin()
	g.in(g.dir(s), "grep mine a; sed -i 1s/1/one/ a; echo x >b")
	must(s.MergeWorktree(g.Ctx))
	equal(t, "files", g.sh("sed -n '1p;$p' a; cat b; git ls-files -v a"), "one\nmine\nx\nS a\n")
}

func TestWorkBeyondASparseCheckoutIsNotLost(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed+"mkdir far; echo x >far/x; git add .; git commit -qm far; git sparse-checkout set near")
	s := g.begin()
	g.in(g.dir(s), "git sparse-checkout add far; echo 1 >far/x; mkdir new; echo 2 >new/y")
	_, err := s.MergeWorktree(g.Ctx)
	holds(t, fmt.Sprint(err), `"far/x"`, "git sparse-checkout add")
	is(t, g.discard(s), reins.ErrUnmerged)
	g.sh("git sparse-checkout add far")
	must(s.MergeWorktree(g.Ctx))
	equal(t, "files", g.sh("cat far/x new/y"), "1\n2\n")
}

func TestAWorktreeOfAnUnusualRepository(t *testing.T) {
	for name, setup := range map[string]string{
		"no commit":                 "echo x >a",
		"empty":                     "true",
		"detached":                  committed + "git checkout -q --detach",
		"a branch named reins":      committed + "git branch reins",
		"amid a conflict":           committed + "git checkout -qb x; echo 1 >b; git commit -qam x; git checkout -q main; echo 2 >b; git commit -qam y; ! git merge x",
		"CRLF":                      committed + `git config core.autocrlf input; git config core.safecrlf true; printf 'x\r\n' >crlf`,
		"signed commits":            committed + "git config commit.gpgSign true",
		"repositories inside":       committed + "git init -q x; git init -q y; git -C y commit -q --allow-empty -m y",
		"a file about to be added":  committed + "echo x >n; git add -N n",
		"changes beyond the sparse": committed + "mkdir far; echo x >far/x; git add .; git commit -qm far; git sparse-checkout set --sparse-index near; mkdir far; echo y >far/x; echo y >far/y",
		"hidden changes":            committed + "git update-index --skip-worktree a; git update-index --assume-unchanged b; echo mine | tee a b",
		"sparse":                    committed + "mkdir far; echo x >far/x; git add .; git commit -qm far; git sparse-checkout set near",
	} {
		t.Run(name, func(t *testing.T) {
			g := newGrove(t, reins.Options{}, setup)
			want := g.files(g.Bed.Dir)
			s := g.begin()
			g.Ask(s, "$echo x >c")
			equal(t, "work", outline(s.DiffWorktree(g.Ctx, reins.DiffOptions{})), []string{"added c"})
			equal(t, "merged", outline(s.MergeWorktree(g.Ctx)), []string{"added c"})
			want["c"] = g.files(g.dir(s))["c"]
			equal(t, "files", g.files(g.Bed.Dir), want)
			must(0, s.Delete(g.Ctx))
			lacks(t, g.traces(), "reins/", "reins-")
		})
	}
}

func TestWhereThereCanBeNoWorktree(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed+"mkdir x.log")
	for dir, cause := range map[string]string{g.Bed.Home: "not in a git repository", g.Bed.Path("x.log"): "git ignores"} {
		_, err := g.NewSession(g.Ctx, reins.SessionOptions{Dir: dir, Worktree: true})
		is(t, err, reins.ErrInvalid)
		holds(t, err.Error(), cause)
	}
	plain := must(g.NewSession(g.Ctx, reins.SessionOptions{Name: "taken", Dir: g.Bed.Dir}))
	is(t, g.discard(plain), reins.ErrInvalid)
	_, err := g.NewSession(g.Ctx, reins.SessionOptions{Name: "taken", Dir: g.Bed.Dir, Worktree: true})
	is(t, err, reins.ErrNameTaken)
	equal(t, "what is left", g.traces(), "")
}

func TestWorktreesAreMadeAndMergedSideBySide(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed)
	var wg sync.WaitGroup
	for i := range 6 {
		wg.Go(func() {
			s := g.begin()
			g.in(g.dir(s), fmt.Sprint("echo x >f", i))
			equal(t, "merged", outline(s.MergeWorktree(g.Ctx)), []string{fmt.Sprint("added f", i)})
			is(t, s.Delete(g.Ctx), nil)
		})
	}
	wg.Wait()
	equal(t, "files", g.sh("echo f*")+g.traces(), "f0 f1 f2 f3 f4 f5\n")
}

func TestASessionOutlivesItsWorktree(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed+"mkdir sub")
	s := must(g.NewSession(g.Ctx, reins.SessionOptions{Dir: g.Bed.Path("sub"), Worktree: true}))
	w := must(s.Info(g.Ctx)).Worktree
	equal(t, "workspace", g.dir(s), w.Path+"/sub")
	equal(t, "found by the user's folder", must(g.Sessions(g.Ctx, reins.SessionQuery{Dir: g.Bed.Path("sub")}))[0].ID, s.ID())

	run := g.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](g.Rig, run)
	_, err := s.MergeWorktree(g.Ctx)
	is(t, err, reins.ErrBusy)
	is(t, s.DiscardWorktree(g.Ctx, reins.DiscardOptions{Force: true}), reins.ErrBusy)
	must(0, run.Cancel(g.Ctx))
	g.Finish(run)

	must(0, g.discard(s))
	equal(t, "state", must(s.Info(g.Ctx)).Worktree.State, reins.WorktreeDiscarded)
	g.sh("echo x >sub/since")
	o := g.Ask(s, "$ls; echo x >kept; git add kept; git commit -qm work; echo x >loose")
	holds(t, o.Notices("worktree"), "was discarded")
	equal(t, "what it saw", o.Text, "ran since\n")
	holds(t, g.agent.lastTurn().Context, "copied anew")
	equal(t, "the warm harness starts again", g.agent.history(), []string{"open new", "release", "open a1"})

	must(0, os.RemoveAll(w.Path))
	equal(t, "state", must(s.Info(g.Ctx)).Worktree.State, reins.WorktreeMissing)
	equal(t, "work", outline(s.DiffWorktree(g.Ctx, reins.DiffOptions{})), []string{"added sub/kept"})
	o = g.Ask(s, "$echo *")
	holds(t, o.Notices("worktree"), "folder was gone")
	equal(t, "what it saw", o.Text, "ran kept loose since\n")
}

func TestSafetyAWorktreeBelongsToItsProject(t *testing.T) {
	var asked []string
	g := newGrove(t, reins.Options{Approve: func(_ context.Context, r event.RequestOpened) event.Decision {
		asked = append(asked, filepath.Base(r.Tool.Paths[0]))
		return event.AllowAlways
	}}, committed+`mkdir -p .git/hooks; for h in post-checkout reference-transaction post-index-change; do
		printf '#!/bin/sh\necho $0 >>~/ran; touch made\n' >.git/hooks/$h; chmod +x .git/hooks/$h; done`)
	may := func(t *turn, kind event.Kind, path string) bool {
		return t.Authorize(t.ctx, driver.Action{Tool: event.Tool{Kind: kind, Paths: []string{path}}}).Allow
	}
	g.agent.plays["edit"] = func(t *turn) { t.say(fmt.Sprint(t.conn.Trusted, may(t, event.Edit, "a"))) }
	g.agent.plays["pry"] = func(t *turn) {
		t.say(fmt.Sprint(may(t, event.Read, "a"), may(t, event.Read, g.Bed.Path("a")), may(t, event.Read, "."), may(t, event.Read, "b")))
	}

	s := g.begin()
	equal(t, "untrusted", g.Ask(s, "edit").Text, "false true")
	for _, rule := range []string{"read:a", "read:" + g.Bed.Path("a"), "read:" + filepath.Dir(g.Bed.Dir) + "/work*/a"} {
		o := g.Do(s, reins.Prompt{Text: "pry", Settings: reins.Settings{Permission: reins.Auto, Deny: []string{rule}}})
		equal(t, rule, o.Text, "false false false true")
	}
	g.Bed.WriteFile(g.dir(s)+"/c", "x")
	must(s.MergeWorktree(g.Ctx))
	equal(t, "project", must(g.Trust(g.Ctx, g.dir(s))), g.Bed.Dir)
	must(0, s.Delete(g.Ctx))
	must(g.NewSession(g.Ctx, reins.SessionOptions{Dir: g.Bed.Dir, Worktree: true, Settings: reins.Settings{Exact: &reins.ExactRights{}}}))
	equal(t, "a hook ran", g.Bed.Exists(g.Bed.Home+"/ran"), false)

	s = g.begin()
	equal(t, "hooks", g.Bed.ReadFile(g.Bed.Home+"/ran"), g.Bed.Path(".git/hooks/post-checkout\n"))
	equal(t, "what the hook made is no work", outline(s.DiffWorktree(g.Ctx, reins.DiffOptions{})), nil)
	equal(t, "trusted", g.Ask(s, "edit").Text, "true true")
	g.Ask(g.Begin(reins.Settings{}), "edit")
	equal(t, "one grant serves every copy", asked, []string{"a"})
}

func TestSafetyASubagentsWorkComesThroughTheGate(t *testing.T) {
	decisions := make(chan event.Decision, 1)
	var shown event.Tool
	g := newGrove(t, reins.Options{Approve: func(_ context.Context, r event.RequestOpened) event.Decision {
		shown = r.Tool
		return <-decisions
	}}, committed)
	g.agent.plays["idle"] = saying("agent_start", `{"name":"idle","prompt":"$true","worktree":true}`)
	g.agent.plays["start"] = saying("agent_start", `{"name":"x","prompt":"$echo work >c","worktree":true}`)
	g.agent.plays["log"] = saying("agent_start", `{"prompt":"$echo x >x.log","worktree":true}`)
	g.agent.plays["merge"] = saying("agent_merge", `{"name":"x"}`)
	g.agent.plays["more"] = saying("agent_message", `{"name":"x","message":"$cp c d"}`)
	s := g.begin()
	worktrees := func() int { return len(must(g.Sessions(g.Ctx, reins.SessionQuery{Dir: g.Bed.Dir, Worktrees: true}))) }

	lacks(t, g.Ask(s, "idle").Text, "worktree")
	equal(t, "an empty one is cleared away", worktrees(), 1)
	o := g.Ask(s, "start")
	child := g.Find(rig.All[event.AgentStarted](o)[0].Session)
	holds(t, o.Text, `"c"`, g.dir(child), "agent_merge")
	holds(t, o.Notices("worktree"), "reins worktree merge "+child.ID())
	is(t, s.Delete(g.Ctx), reins.ErrUnmerged)
	equal(t, "worktrees", worktrees(), 2)

	holds(t, g.Do(s, reins.Prompt{Text: "merge", Settings: reins.Settings{Permission: reins.ReadOnly}}).Text, "read-only")
	holds(t, g.Do(s, reins.Prompt{Text: "merge", Settings: reins.Settings{Permission: reins.Auto, Deny: []string{"edit:c"}}}).Text, "denies")
	decisions <- event.Deny
	holds(t, g.Ask(s, "merge").Text, "error: ")
	equal(t, "the parent's work", outline(s.DiffWorktree(g.Ctx, reins.DiffOptions{})), nil)
	decisions <- event.AllowOnce
	equal(t, "answer", g.Ask(s, "merge").Text, `Merged its changes to "c".`)
	equal(t, "paths", shown.Paths, []string{g.dir(s) + "/c"})
	holds(t, shown.Diff, "+work")
	equal(t, "the parent's work", outline(s.DiffWorktree(g.Ctx, reins.DiffOptions{})), []string{"added c"})
	equal(t, "a merged one is cleared away", worktrees(), 1)
	holds(t, g.Ask(s, "more").Text, `changes to "d" are not merged`)
	holds(t, g.Ask(s, "log").Text, `git ignores "x.log"`)
	equal(t, "one with an ignored file stays", worktrees(), 3)
}

func TestForkFromAnEarlierTurn(t *testing.T) {
	p := &puppet{extend: forking}
	r, s := stage(t, reins.Options{}, p)
	first := r.Ask(s, "apple").Events[0].Run
	last := r.Ask(s, "berry").Events[0].Run
	fork := must(s.Fork(r.Ctx, reins.ForkOptions{Run: first}))
	equal(t, "found by a later word", len(must(r.Sessions(r.Ctx, reins.SessionQuery{Search: "berry"}))), 1)
	equal(t, "found by an earlier one", len(must(r.Sessions(r.Ctx, reins.SessionQuery{Search: "apple"}))), 2)
	r.Ask(fork, "cherry")
	holds(t, p.lastTurn().Context, ">apple<")
	lacks(t, p.lastTurn().Context, "berry")
	r.Ask(must(s.Fork(r.Ctx, reins.ForkOptions{Run: last})), "damson")
	equal(t, "only the last turn has a native fork", p.history(), []string{"open new", "open new", "fork a1"})

	_, err := s.Fork(r.Ctx, reins.ForkOptions{Run: "run_none"})
	is(t, err, reins.ErrNotFound)
	going := r.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](r, going)
	_, err = s.Fork(r.Ctx, reins.ForkOptions{Run: going.ID()})
	is(t, err, reins.ErrBusy)
}

func TestAForkHasTheFilesOfItsTurn(t *testing.T) {
	g := newGrove(t, reins.Options{}, committed)
	fork := func(s *reins.Session, o rig.Outcome) *reins.Session {
		return must(s.Fork(g.Ctx, reins.ForkOptions{Run: o.Events[0].Run, Worktree: true}))
	}
	s := g.Begin(reins.Settings{})
	one := g.Ask(s, "$echo 1 >b; echo x >c")
	then := g.files(g.Bed.Dir)
	g.Ask(s, "$echo 2 >b; rm c; echo x >d; git add .; GIT_COMMITTER_DATE=2090-01-01T00:00:00 git commit -qm later")
	f := fork(s, one)
	equal(t, "files", g.files(g.dir(f)), then)
	equal(t, "commits", g.in(g.dir(f), "git log --format=%s"), "first\n")
	equal(t, "work", outline(f.DiffWorktree(g.Ctx, reins.DiffOptions{})), nil)

	// What a parent had not merged by then is the fork's to merge.
	s = g.begin()
	g.Ask(s, "$echo x >e")
	must(s.MergeWorktree(g.Ctx))
	two := g.Ask(s, "$echo x >f")
	g.Ask(s, "$echo x >g")
	equal(t, "the work of a whole copy", outline(must(s.Fork(g.Ctx, reins.ForkOptions{})).DiffWorktree(g.Ctx, reins.DiffOptions{})), []string{"added f", "added g"})
	must(s.MergeWorktree(g.Ctx))
	equal(t, "the work of turn two", outline(fork(s, two).DiffWorktree(g.Ctx, reins.DiffOptions{})), []string{"added f"})
	must(0, g.discard(s))
	equal(t, "after a discard", g.in(g.dir(fork(s, two)), "echo *"), "a b d e f\n")
}
