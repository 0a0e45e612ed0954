package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
)

// A session is one with its description, as of when it was found.
type session struct {
	*reins.Session
	rt   *reins.Runtime
	info reins.SessionInfo
}

// busy reports whether the session had a run that had not ended.
func (s *session) busy() bool { return s.info.State != reins.SessionIdle }

func (s *session) isFlow() bool { return s.info.Group == flow.Group }

// converses refuses the session of a flow, which has no agent of its own to talk to.
func (s *session) converses() error {
	if !s.isFlow() {
		return nil
	}
	return usagef("%s is a flow, which takes no prompt; talk to the session of one of its steps, which `reins flow show %[1]s` lists", s.ref())
}

// ref returns how to name the session in a suggested command.
func (s *session) ref() string { return reference(s.info) }

func reference(info reins.SessionInfo) string {
	if strings.HasPrefix(info.Name, "-") { // it would be taken for a flag
		return info.ID
	}
	return console.Quote(cmp.Or(info.Name, info.ID))
}

func describe(ctx context.Context, rt *reins.Runtime, s *reins.Session) (*session, error) {
	info, err := s.Info(ctx)
	return &session{s, rt, info}, err
}

// sessionsSuggested is how many of the latest are offered for a mistaken or unfinished name.
const sessionsSuggested = 1000

// findSession returns the session with that name or id, or suggests the nearest.
func findSession(ctx context.Context, rt *reins.Runtime, name string) (*session, error) {
	s, err := rt.Session(ctx, name)
	if err == nil {
		return describe(ctx, rt, s)
	} else if !errors.Is(err, reins.ErrNotFound) {
		return nil, err
	}
	if run, err := latestRunOf(ctx, flow.New(rt), name); err == nil {
		return nil, usagef("%q is a flow, and not a session; give the id of its latest run here, %s", name, run.ID)
	}
	infos, err := rt.Sessions(ctx, reins.SessionQuery{Limit: sessionsSuggested})
	if err != nil {
		return nil, err
	}
	var known []string
	for _, info := range infos {
		if isID(name) {
			known = append(known, info.ID)
		} else if info.Name != "" {
			known = append(known, info.Name)
		}
	}
	return nil, usagef("there is no session %q%s", name, suggest(name, known, "`reins sessions` lists them"))
}

func isID(name string) bool { return strings.HasPrefix(name, "ses_") }
