package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reins/reins/internal/importer"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// importExport adds only to a session that an import of the same one has made:
// anyone who has seen a session's id could write an export in its name.
func (rt *Runtime) importExport(ctx context.Context, known origins, opts ImportOptions) (done Imported, err error) {
	x, err := importer.ReadExport(opts.Export)
	if err != nil {
		return done, invalidError{err}
	}
	if source, err := rt.store.Session(ctx, x.Session.ID); err == nil && source.ID == x.Session.ID && source.Dir == known.dir {
		if whole, err := x.Has(ctx, rt.store, source.ID); whole || err != nil {
			return Imported{Session: rt.handle(source)}, err
		}
	}
	harness, err := rt.harnessFor(ctx, x)
	if err != nil {
		return done, err
	}
	id, created, err := rt.createFrom(ctx, store.Origin{ID: x.Session.ID}, known.dir, opts.Name, harness)
	if err != nil {
		return done, err
	}
	done = Imported{Session: rt.handle(store.Session{ID: id, Dir: known.dir}), New: created}
	if name := x.Session.Name; created && opts.Name == "" && name != "" && done.Session.Rename(ctx, name) != nil {
		done.Notices = append(done.Notices, fmt.Sprintf("The session cannot have its name %.100q here, and has none.", name))
	}
	report, err := importer.Copier{
		Store: rt.store,
		Own: func(session string, write func(*store.Writer) error) error {
			s, err := rt.Session(ctx, session)
			if err != nil {
				return err
			}
			o, release, err := s.borrow(ctx)
			if err != nil {
				return err
			}
			return cmp.Or(write(o.runner.Log), release())
		},
		Subagent: func(parent, name string, x *importer.Export) (string, error) {
			return rt.subagentFor(ctx, store.Session{Dir: known.dir, Parent: parent, Agent: name}, x, harness)
		},
	}.Copy(ctx, x, id)
	done.Runs, done.Notices = report.Runs, append(done.Notices, report.Notices...)
	return done, err
}

// harnessFor returns the export's harness if there is one of that name here.
func (rt *Runtime) harnessFor(ctx context.Context, x *importer.Export) (string, error) {
	if _, err := rt.harness(x.Session.Settings.Harness); err == nil {
		return x.Session.Settings.Harness, nil
	}
	name, err := rt.defaultHarness(ctx)
	if _, unready := errors.AsType[*Error](err); unready { // reading it needs none
		return rt.Harnesses()[0], nil
	}
	return name, err
}

// subagentFor returns the session with the Parent and Agent of record, which it creates if need be.
func (rt *Runtime) subagentFor(ctx context.Context, record store.Session, x *importer.Export, harness string) (string, error) {
	children, err := rt.store.Children(ctx, record.Parent)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(children, func(c store.Session) bool { return c.Agent == record.Agent }); i >= 0 {
		return children[i].ID, nil
	}
	if _, err := rt.harness(x.Session.Settings.Harness); err == nil {
		harness = x.Session.Settings.Harness
	}
	text, err := wire.Marshal(saved{Settings: Settings{Harness: harness}})
	if err != nil {
		return "", err
	}
	record.ID, record.Settings = store.NewID(sessionPrefix), string(text)
	return record.ID, rt.store.Create(ctx, record)
}
