package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/phrase"
)

// maxWanted is how many rules an attempt remembers of its denied requests.
const maxWanted = 10

// A trial is an attempt while it is made.
type trial struct {
	*contest
	Attempt
	session *reins.Session
	// dir is the session's workspace, and files are those of its worktree.
	dir   string
	files files
}

// run leaves the attempt with a final state, whatever goes wrong.
func (t *trial) run(ctx context.Context) {
	err := t.try(ctx)
	failure, runFailed := errors.AsType[*reins.Error](err)
	switch {
	case err == nil && (t.Check == nil || t.Check.passed()):
		t.State = Passed
	case err == nil:
		t.State = Failed
	case runFailed:
		t.State, t.Error = Broken, &Breakage{failure.Code, failure.Message}
	case errors.Is(err, reins.ErrCancelled), ctx.Err() != nil: // a terminal's Ctrl-C also reaches git
		t.State = Cancelled
	default:
		t.State, t.Error = Broken, &Breakage{event.CodeError, err.Error()}
	}
	t.note(t.Attempt)
}

func (t *trial) try(ctx context.Context) error {
	// Only the run and the check are cut short. The steps around them leave things in order.
	lasting := context.WithoutCancel(ctx)
	task := t.plan.Tasks[slices.IndexFunc(t.plan.Tasks, func(task Task) bool { return task.Name == t.Task })]
	if err := t.prepare(lasting); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return reins.ErrCancelled
	}
	err := t.work(ctx, task)
	t.release(lasting)
	if err = cmp.Or(err, t.measure(lasting)); err != nil || task.Check == "" {
		return err
	}

	t.State = Checking
	t.note(t.Attempt)
	t.Check, err = runCheck(ctx, task.Check, t.dir, t.env, t.plan.CheckTimeout)
	return cmp.Or(err, t.files.restore(lasting, t.Tree))
}

// prepare makes the attempt's session, with its worktree.
func (t *trial) prepare(ctx context.Context) (err error) {
	harness, model := Split(t.Entrant)
	if t.session, err = t.origin.Fork(ctx, reins.ForkOptions{Name: t.sessionName(t.id), Group: group}); err != nil {
		return err
	}
	t.State, t.Session, t.Started = Running, t.session.ID(), time.Now().UTC()
	t.note(t.Attempt)
	info, err := t.session.Info(ctx)
	if err != nil {
		return err
	}
	t.dir, t.files = info.Dir, t.filesOf(info)
	return t.session.Configure(ctx, func(s *reins.Settings) { *s = reins.Settings{Harness: harness, Model: model} })
}

// work runs the task, and returns when the run has ended.
func (t *trial) work(ctx context.Context, task Task) error {
	lasting, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	start := time.Now()
	// The settings are the run's, so the session does not keep these rights.
	run, err := t.session.Submit(lasting, reins.Prompt{Text: task.Prompt, Timeout: t.plan.Timeout, Settings: t.plan.settings(t.Entrant)})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		_ = run.Cancel(lasting) // if the store fails, so does the reading of events
		select {
		case <-t.plan.Kill:
			_ = run.Kill(lasting)
		case <-lasting.Done():
		}
	})()
	for e, err := range run.Events(lasting) {
		if err != nil {
			return errors.Join(err, run.Kill(lasting))
		}
		t.observe(e)
	}
	t.Seconds = time.Since(start).Seconds()
	result, err := run.Result(lasting)
	t.Usage, t.Answer = result.Usage, phrase.Clip(result.Text, maxText)
	return err
}

// release stops the harness. Kept warm it would hold its memory, and what it left running could still change files.
func (t *trial) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_ = t.session.Keep(ctx, time.Nanosecond) // it fails only if somebody has given the session more to do
}

func (t *trial) observe(e event.Event) {
	t.Model = cmp.Or(e.Source.Model, t.Model)
	switch d := e.Data.(type) {
	case event.UsageUpdated:
		t.Usage = event.Usage(d)
		t.note(t.Attempt)
	case event.RequestOpened:
		for _, rule := range d.Grants {
			// The next worktree will have another path.
			rule = strings.Replace(rule, ":"+t.dir+"/", ":", 1)
			if len(t.Wanted) < maxWanted && !slices.Contains(t.Wanted, rule) {
				t.Wanted = append(t.Wanted, rule)
			}
		}
	case event.RequestResolved:
		if d.Unattended {
			t.Denied++
		}
	}
}

// measure records what the run has changed, before any check adds to it.
func (t *trial) measure(ctx context.Context) (err error) {
	diff, err := t.session.DiffWorktree(ctx, reins.DiffOptions{})
	if err != nil {
		return err
	}
	if err := t.write(t.id, diffFile(t.Number), keptDiff{diff.Files, []byte(diff.Patch)}); err != nil {
		return err
	}
	t.Changes = &DiffSize{Files: len(diff.Files)}
	for _, file := range diff.Files {
		t.Changes.Added += file.Added
		t.Changes.Removed += file.Removed
	}
	t.Tree, err = t.files.snapshot(ctx)
	return err
}
