package reins

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/internal/store"
)

// origins are the native sessions that a workspace's sessions have, by id.
type origins struct {
	rt   *Runtime
	dir  string
	byID map[string][]store.Origin
}

func (rt *Runtime) origins(ctx context.Context, dir string) (known origins, err error) {
	known = origins{rt: rt, byID: map[string][]store.Origin{}}
	if known.dir, err = folder(dir); err != nil {
		return known, err
	}
	all, err := rt.store.Origins(ctx, known.dir)
	for _, o := range all {
		known.byID[o.ID] = append(known.byID[o.ID], o)
	}
	return known, err
}

// find returns the zero Origin for a native session that is new to Reins.
func (k origins) find(harness, id string) (found store.Origin) {
	for _, o := range k.byID[id] {
		if o.Harness == harness {
			return o
		} else if found.Session == "" && k.rt.sameNative(harness, o.Harness, id) {
			found = o
		}
	}
	return found
}

// sameNative reports whether an id means one session to both harnesses, as it
// does if they share a home. Short ids may be alike by chance.
func (rt *Runtime) sameNative(a, b, id string) bool {
	const unique = 16
	if a == b || len(id) < unique {
		return a == b
	}
	first, errA := rt.harnesses.Get(a)
	second, errB := rt.harnesses.Get(b)
	return errA == nil && errB == nil && first.About.Name == second.About.Name
}

// NativeCommand returns the command that reopens the session in a harness's own
// CLI: in the named one, or else in the one that had its last turn. Missed counts
// the turns that the CLI will not show.
func (s *Session) NativeCommand(ctx context.Context, harness string) (_ NativeCommand, missed int, err error) {
	if harness == "" {
		last, err := s.rt.store.LastTurn(ctx, s.id)
		if err != nil {
			return NativeCommand{}, 0, s.wrap(err)
		} else if last.ID == "" {
			return NativeCommand{}, 0, invalid("the session has had no turn yet, so no harness has a copy of it")
		}
		harness = last.Harness
		if _, err := s.rt.harness(harness); err != nil {
			return NativeCommand{}, 0, invalid("the last turn was on %q, which is no harness here; name another, or send the session a prompt first", harness)
		}
	} else if _, err := s.rt.harness(harness); err != nil {
		return NativeCommand{}, 0, err
	}
	bindings, bindingsErr := s.rt.store.Bindings(ctx, s.id)
	binding := bindings[harness]
	turns, turnsErr := s.rt.store.Turns(ctx, s.id, binding)
	all, err := s.rt.store.OriginsOf(ctx, s.id)
	if err := cmp.Or(bindingsErr, turnsErr, err); err != nil {
		return NativeCommand{}, 0, s.wrap(err)
	}

	id := binding.NativeID
	if id == "" || binding.Parent != "" { // the latter is the session that it was forked from
		all = slices.DeleteFunc(all, func(o store.Origin) bool { return o.Harness != harness || o.Home != s.rt.store.Home() })
		if len(all) != 1 && s.rt.store.Shared() {
			return NativeCommand{}, 0, invalid("%s has no copy of this session in this home; send it a prompt from here first", harness)
		} else if len(all) != 1 {
			return NativeCommand{}, 0, invalid("%s has no copy of this session; send it a prompt there first", harness)
		}
		id, turns = all[0].ID, slices.DeleteFunc(turns, func(r store.Run) bool { return r.Harness == harness })
	}
	command, err := s.rt.NativeCommand(ctx, harness, s.dir, id)
	return command, len(turns), err
}
