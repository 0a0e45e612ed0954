package opencode

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

// check decides a tool call. The error is for the model to read.
func (t *turn) check(ctx context.Context, q query) error {
	a := describe(q.Call, q.Tool, q.Args, t.dir)
	a.Diff = preview(a.Tool, t.dir)
	t.keepDiff(q.Call, a.Diff)
	if err := t.authorize(ctx, a); err != nil || q.Tool != "task" {
		return err
	}
	args := argumentsOf(q.Args)
	// OpenCode would go on with any session, and so under another's permissions.
	if id := args.text("task_id"); id != "" && (id == t.session || t.seat.owner(ctx, t.dir, id) != t.conn) {
		return fmt.Errorf("%s is no task of this session's: leave task_id out to start a new one", id)
	}
	return t.checkMentions(ctx, args.text("prompt"))
}

func (t *turn) authorize(ctx context.Context, a driver.Action) error {
	if v := t.Authorize(ctx, a); !v.Allow {
		return errors.New(cmp.Or(v.Reason, "the call was denied"))
	}
	return nil
}

// checkMentions decides the files that OpenCode reads, with no tool call, for
// each @path in a subagent's task or in a command.
func (t *turn) checkMentions(ctx context.Context, text string) error {
	for _, path := range mentions(text, t.seat.paths.Worktree, vet.Home(t.conn.cfg.Harness)) {
		if !fspath.Exists(path) {
			continue
		}
		if err := t.checkAside(ctx, event.Tool{Kind: event.Read, Name: "read", Paths: []string{path}}); err != nil {
			return fmt.Errorf("%s is mentioned with @, and may not be read: %w", path, err)
		}
	}
	return nil
}

// checkAside decides an act of which OpenCode will report nothing.
func (t *turn) checkAside(ctx context.Context, call event.Tool) error {
	call.ID = rand.Text()
	t.Emit(event.ToolStarted(call))
	err := t.authorize(ctx, driver.Action{Tool: call})
	if err != nil {
		call.Output = err.Error()
		t.Emit(event.ToolFailed(call))
	} else {
		t.Emit(event.ToolCompleted(call))
	}
	return err
}

func mentions(text, root, home string) (paths []string) {
	const letter = "[^`,." + jsSpace + "]"
	mention := regexp.MustCompile(`^\.?` + letter + `*(?:\.` + letter + `+)*`)
	for {
		_, rest, found := strings.Cut(text, "@")
		if !found {
			return paths
		}
		text = rest
		if name, inHome := strings.CutPrefix(mention.FindString(rest), "~/"); inHome {
			paths = append(paths, filepath.Join(home, name))
		} else if name != "" {
			paths = append(paths, filepath.Clean(fspath.From(root, name)))
		}
	}
}
