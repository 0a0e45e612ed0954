package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/importer"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// An Importable is a native session, and what Reins has of it.
type Importable struct {
	driver.NativeSession
	// Session is the id of the session that it was imported to or begun by, if
	// there is one, and Name that session's name.
	Session string `json:"session,omitzero"`
	Name    string `json:"name,omitzero"`
}

// Importable is [Runtime.NativeSessions] without those of Reins's subagents. It
// too returns what it could list together with the error of the rest.
func (rt *Runtime) Importable(ctx context.Context, harness, dir string) ([]Importable, error) {
	known, err := rt.origins(ctx, dir)
	if err != nil {
		return nil, err
	}
	natives, err := rt.NativeSessions(ctx, harness, known.dir)
	list := make([]Importable, 0, len(natives))
	for _, native := range natives {
		if o := known.find(native.Harness, native.ID); o.Parent == "" {
			list = append(list, Importable{native, o.Session, o.Name})
		}
	}
	return list, err
}

// ImportOptions say what to import. The zero value is the latest native session
// of the current folder, on whichever harness.
type ImportOptions struct {
	// Dir is the workspace.
	Dir string
	// Harness, if given, is the only one to look in.
	Harness string
	// ID is that of a native session, or a start of it that only one has. It is
	// empty for the latest.
	ID string
	// Export, if set, is imported instead. It has the JSON of `reins sessions
	// export`, and brings the conversation alone: no setting but its harness.
	Export io.Reader
	// Name, if given, becomes the session's.
	Name string
}

// Imported is the outcome of an import.
type Imported struct {
	Session *Session
	// New is set if the import created the session. Runs counts those that it added.
	New  bool
	Runs int
	// Notices say what could not be read.
	Notices []string
}

// Import brings a conversation into a session, and only reads its source. If a
// session has it already, that gains what is new, or fails with [ErrBusy] while it
// runs. What an import that fails has added stays, and the next goes on from there.
func (rt *Runtime) Import(ctx context.Context, opts ImportOptions) (Imported, error) {
	if err := checkName(opts.Name); err != nil {
		return Imported{}, err
	}
	known, err := rt.origins(ctx, opts.Dir)
	if err != nil {
		return Imported{}, err
	}
	var done Imported
	switch {
	case opts.Export == nil:
		done, err = rt.importChosen(ctx, known, opts)
	case opts.Harness != "" || opts.ID != "":
		err = invalid("import either an export or a native session, not both")
	default:
		done, err = rt.importExport(ctx, known, opts)
	}
	if err == nil && opts.Name != "" && !done.New {
		err = done.Session.Rename(ctx, opts.Name)
	}
	return done, err
}

// importChosen finds the native session that opts mean.
func (rt *Runtime) importChosen(ctx context.Context, known origins, opts ImportOptions) (Imported, error) {
	if opts.ID != "" {
		if harness := rt.keeperAtHand(ctx, known.dir, opts); harness != "" {
			return rt.importNative(ctx, known, harness, opts.ID, opts.Name)
		}
	}
	list, unlisted := rt.Importable(ctx, opts.Harness, known.dir)
	found := slices.DeleteFunc(slices.Clone(list), func(n Importable) bool { return n.ID != opts.ID })
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(list), func(n Importable) bool { return !strings.HasPrefix(n.ID, opts.ID) })
	}
	switch {
	case len(found) == 0 && opts.Harness != "" && opts.ID != "": // some can be read that are not listed
		return rt.importNative(ctx, known, opts.Harness, opts.ID, opts.Name)
	case len(found) == 0 && opts.Harness != "" && unlisted != nil:
		return Imported{}, unlisted
	case len(found) == 0:
		what := "no session"
		if opts.ID != "" {
			what += fmt.Sprintf(" %q", opts.ID)
		}
		return Imported{}, errors.Join(invalid("there is %s in %s that %s keeps", what, known.dir, cmp.Or(opts.Harness, "any harness")), unlisted)
	}
	chosen := found[0]
	for _, other := range found {
		if opts.ID != "" && (other.ID != chosen.ID || !rt.sameNative(chosen.Harness, other.Harness, other.ID)) {
			return Imported{}, invalid("%q could be %s of %s or %s of %s; give the harness and the whole id",
				opts.ID, chosen.ID, chosen.Harness, other.ID, other.Harness)
		}
	}
	if opts.ID != "" {
		return rt.importNative(ctx, known, chosen.Harness, chosen.ID, opts.Name)
	}
	done, err := rt.importLatest(ctx, known, list, opts.Name)
	if unlisted != nil {
		done.Notices = append(done.Notices, strings.Split(unlisted.Error(), "\n")...)
	}
	return done, err
}

// keeperAtHand returns the one harness whose files have the session with that
// whole id, if there is one. That spares starting the others to ask them.
func (rt *Runtime) keeperAtHand(ctx context.Context, dir string, opts ImportOptions) (keeper string) {
	for _, name := range rt.Harnesses() {
		if h, err := rt.harness(name); err != nil || !h.Offline() || name != cmp.Or(opts.Harness, name) {
			continue
		}
		list, _ := rt.NativeSessions(ctx, name, dir) // the full listing reports any error
		switch {
		case !slices.ContainsFunc(list, func(n driver.NativeSession) bool { return n.ID == opts.ID }):
		case keeper == "":
			keeper = name
		case !rt.sameNative(keeper, name, opts.ID):
			return ""
		}
	}
	return keeper
}

// importLatest imports the first of a list. Its session may have other native
// sessions that the user has gone on in, and those come before it.
func (rt *Runtime) importLatest(ctx context.Context, known origins, list []Importable, name string) (done Imported, err error) {
	const clockSlack = 2 * time.Second // some file systems keep coarse times
	for i, n := range slices.Backward(list) {
		if i > 0 {
			if n.Session == "" || n.Session != list[0].Session {
				continue
			}
			if place, err := rt.store.Place(ctx, known.find(n.Harness, n.ID)); err == nil && n.Updated.Add(clockSlack).Before(place.Read) {
				continue
			}
		}
		next, err := rt.importNative(ctx, known, n.Harness, n.ID, name)
		next.Runs, next.Notices = done.Runs+next.Runs, append(done.Notices, next.Notices...)
		if done = next; err != nil {
			return done, err
		}
	}
	return done, nil
}

func (rt *Runtime) importNative(ctx context.Context, known origins, harness, id, name string) (done Imported, err error) {
	h, err := rt.harness(harness)
	if err != nil {
		return done, err
	}
	origin := known.find(harness, id)
	var held *owner
	var release func() error
	hold := func() (_ store.Origin, _ *store.Writer, err error) {
		if origin.Session == "" {
			origin = store.Origin{Harness: harness, ID: id}
			if origin.Session, done.New, err = rt.createFrom(ctx, origin, known.dir, name, harness); err != nil {
				return origin, nil, err
			}
		}
		if held == nil {
			done.Session = rt.handle(store.Session{ID: origin.Session, Dir: known.dir, Parent: origin.Parent})
			if held, release, err = done.Session.borrow(ctx); err != nil {
				return origin, nil, err
			}
		}
		return origin, held.runner.Log, nil
	}
	if origin.Session != "" { // before reading, or a run could end in between
		if _, _, err := hold(); err != nil {
			return done, err
		}
	}
	report, err := importer.Native{
		Store: rt.store, Harness: harness, Driver: h.About.Name, History: rt.NativeHistory(ctx, harness, known.dir, id), Hold: hold,
		Alike: func(other string) bool { return rt.sameNative(harness, other, id) },
	}.Import(ctx)
	done.Runs, done.Notices = report.Runs, report.Notices
	if held != nil {
		return done, cmp.Or(err, release())
	}
	return done, cmp.Or(err, invalid("%s", strings.Join(append([]string{
		fmt.Sprintf("the session %s of %s has nothing to import", id, harness),
	}, done.Notices...), "\n")))
}

// createFrom returns the session of an origin, and whether it had to create it.
func (rt *Runtime) createFrom(ctx context.Context, o store.Origin, dir, name, harness string) (session string, created bool, err error) {
	text, err := wire.Marshal(saved{Settings: Settings{Harness: harness}})
	if err != nil {
		return "", false, err
	}
	record := store.Session{ID: store.NewID(sessionPrefix), Name: name, Dir: dir, Settings: string(text)}
	if session, err = rt.store.CreateFrom(ctx, record, o); err != nil {
		return "", false, fmt.Errorf("session %q: %w", name, err)
	}
	return session, session == record.ID, nil
}
