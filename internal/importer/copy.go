package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// A Copier writes an export to sessions.
type Copier struct {
	Store *store.Store
	// Own calls write with the log of a session, which it owns meanwhile.
	Own func(session string, write func(*store.Writer) error) error
	// Subagent finds or creates the session of one, by its name.
	Subagent func(parent, name string, x *Export) (session string, err error)
}

// Has reports whether a session has done all the runs of the export itself.
func (x *Export) Has(ctx context.Context, s *store.Store, session string) (bool, error) {
	for _, r := range x.runs() {
		if _, err := s.Run(ctx, session, r.id); errors.Is(err, store.ErrNotFound) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// Copy adds to a session the runs of x that it lacks.
func (c Copier) Copy(ctx context.Context, x *Export, session string) (report Report, err error) {
	top := &copying{Copier: c, Export: x, session: session, notices: &report.Notices}
	err = top.copy(ctx)
	report.Runs = top.scribe.runs
	return report, err
}

// A copying is that of one session in the tree.
type copying struct {
	Copier
	*Export
	scribe
	session string
	// path is empty at the top.
	path    string
	notices *[]string
	// causes has, for each run of a subagent's, the run that started it.
	causes map[string]event.Parent
	// children are by the id of the exported session, and has the runs that are here.
	children map[string]*copying
	has      map[string]bool
	files    map[string]event.Attachment
}

// runID makes one of ours from whatever an export has, the same each time.
func runID(exported string) string {
	sum := sha256.Sum256([]byte(exported))
	return fmt.Sprintf("%s_%x", runPrefix, sum[:8])
}

func (c *copying) copy(ctx context.Context) error {
	c.has, c.files = map[string]bool{}, map[string]event.Attachment{}
	return c.Own(c.session, func(log *store.Writer) error {
		if err := c.copyChildren(ctx); err != nil { // first, so that no run names one that is not there
			return err
		}
		c.Backlog = log.Backlog()
		for _, r := range c.Export.runs() {
			_, err := c.Store.Run(ctx, c.session, runID(r.id))
			switch {
			case err == nil:
			case !errors.Is(err, store.ErrNotFound):
				return err
			case r.begun && r.ending == nil:
				c.notice("A run had not ended when the export was made, and is left out. Export again to bring it.")
				continue
			default:
				c.retell(r)
			}
			if c.has[r.id] = true; c.Size() > commitBytes {
				if err := c.Commit(); err != nil {
					return err
				}
			}
		}
		return errors.Join(c.Commit(), log.Flush())
	})
}

func (c *copying) notice(text string) {
	const most = 20
	if len(*c.notices) < most {
		*c.notices = append(*c.notices, text)
	}
}

func (c *copying) copyChildren(ctx context.Context) error {
	c.children = map[string]*copying{}
	taken := map[string]bool{}
	for i := range c.Subagents {
		x := &c.Subagents[i]
		name, session, err := c.place(ctx, x, taken)
		if err != nil {
			return err
		}
		child := &copying{
			Copier: c.Copier, Export: x, session: session, path: path.Join(c.path, name), notices: c.notices, causes: map[string]event.Parent{},
		}
		for _, a := range c.Events {
			if d, ok := a.Event.Data.(event.AgentStarted); ok && d.Session == x.Session.ID {
				child.causes[d.Run] = event.Parent{Session: c.session, Run: runID(a.Event.Run), Path: child.path}
			}
		}
		if err := child.copy(ctx); err != nil {
			return err
		}
		c.children[x.Session.ID] = child
	}
	return nil
}

// place returns the session for a subagent, under the first name that no other
// has taken, whether in the export or by running here.
func (c *copying) place(ctx context.Context, x *Export, taken map[string]bool) (name, session string, err error) {
	wish := agentName(x.Path)
	for n, name := 2, wish; ; n, name = n+1, fmt.Sprint(wish, "-", n) {
		if taken[name] {
			continue
		}
		taken[name] = true
		if session, err = c.Subagent(c.session, name, x); err != nil {
			return "", "", err
		}
		if periods, err := c.Store.Periods(ctx, session, 0); err != nil || len(periods) == 0 || imported(periods[0]) {
			return name, session, err
		}
	}
}

// agentName makes a short name, fit for a path, of the end of one.
func agentName(agentPath string) string {
	words := strings.FieldsFunc(path.Base(agentPath), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return fmt.Sprintf("%.64s", cmp.Or(strings.Join(words, "-"), "agent"))
}

// stamp is [scribe.when] for a time that may be made up, and a source that may be missing.
func (c *copying) stamp(t time.Time, source event.Source) {
	if t.After(time.Now()) || t.Unix() < 0 {
		t = time.Time{}
	}
	source.Harness = cmp.Or(source.Harness, c.at.Source.Harness, c.Session.Settings.Harness, "unknown")
	c.when(t, source)
}

// file stores the data of an attachment or an artifact, under a name and an id
// that are safe to write it to.
func (c *copying) file(a event.Attachment) (event.Attachment, bool) {
	if known, ok := c.files[a.Blob]; ok {
		return known, true
	}
	data, ok := c.Files[a.Blob]
	if !ok {
		c.notice(fmt.Sprintf("The export lacks the data of the file %.100q, which is left out.", a.Name))
		return a, false
	}
	kept := runner.Describe(a.Name, a.MediaType, data)
	c.PutBlob(kept.Blob, data)
	c.files[a.Blob] = kept
	return kept, true
}
