package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/flow"
)

// A Cast is the harnesses that have the scripted model behind them. A server
// with one offers no other, as that would spend the user's account.
type Cast struct {
	Names     []string
	Installed func(name string) bool
}

// lead returns the default harness: the preferred one if it can play, or else the
// first that is installed, if any is.
func (c *Cast) lead(preferred string) string {
	for _, name := range slices.Concat([]string{preferred}, c.Names) {
		if slices.Contains(c.Names, name) && c.Installed(name) {
			return name
		}
	}
	return ""
}

// offered returns the names of the harnesses that callers may use.
func (s *Server) offered() []string {
	if s.Cast != nil {
		return s.Cast.Names
	}
	return s.Runtime.Harnesses()
}

// checkCast refuses a harness outside the cast.
func (s *Server) checkCast(harness string) error {
	if s.Cast == nil || slices.Contains(s.Cast.Names, harness) {
		return nil
	}
	return rest.Problemf(rest.Invalid, "harness %q cannot be scripted; choose one of %s, or start the server without --scripted",
		harness, strings.Join(s.Cast.Names, ", "))
}

// checkStart is checkCast for the harness that a session is about to start: the
// one named, or else its own. A flow's session has none.
func (s *Server) checkStart(ctx context.Context, session *reins.Session, harness string) error {
	info, err := session.Info(ctx)
	if err != nil {
		return err
	}
	if info.Group == flow.Group {
		return rest.Problemf(rest.Invalid, "%s is a flow, which takes no prompt; use the session of one of its steps", info.ID)
	}
	return s.checkCast(cmp.Or(harness, info.Settings.Harness))
}
