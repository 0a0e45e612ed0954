package acp

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// One call can reach the gate three times: from the agent's hook, as a request
// for permission, and as the effect that the agent has us bring about. The first
// decides it, and the others find that in the turn's approvals.

// authorize decides a call, and keeps an approval for its effect.
func (m *mapper) authorize(ctx context.Context, a driver.Action) driver.Verdict {
	approved := m.pin(a) // as the person will see it
	verdict := m.sink.Authorize(ctx, a)
	if verdict.Allow {
		m.approvals.keep(approved)
	}
	return verdict
}

// permit decides an effect, unless its call is approved already.
func (m *mapper) permit(ctx context.Context, a driver.Action) error {
	if !m.approvals.spend(m.pin(a)) {
		if verdict := m.sink.Authorize(ctx, a); !verdict.Allow {
			return errors.New("Denied. " + verdict.Reason)
		}
	}
	return ctx.Err()
}

// pin returns a with its folder and paths as they are on disk now, so that a link
// made later cannot turn an approval to another file.
func (m *mapper) pin(a driver.Action) driver.Action {
	a.Dir, a.Paths = realPath(m.workspace[0], a.Dir), slices.Clone(a.Paths)
	for i, path := range a.Paths {
		a.Paths[i] = realPath(a.Dir, path)
	}
	return a
}

// approvals are what the gate has allowed in one turn, until each call ends.
type approvals struct {
	mu sync.Mutex
	// unspent have not had their effect yet.
	unspent []driver.Action
	// hooked are the calls that a hook has told of, by id.
	hooked map[string]hookedCall
	// inputs holds, by id, the wire.Raw of calls that may be too long for a hook.
	inputs sync.Map
}

type hookedCall struct {
	driver.Action
	cleared bool
}

func (p *approvals) keep(a driver.Action) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.Kind == event.Edit { // which may have to read the file first
		reading := a
		reading.Kind, reading.Paths = event.Read, slices.Clone(a.Paths)
		p.unspent = append(p.unspent, reading)
	}
	p.unspent = append(p.unspent, a)
}

// spend uses up the approval of a command or of a write to one file. That of a
// read stays, as a file may be read in pages.
func (p *approvals) spend(a driver.Action) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.unspent {
		switch approved := &p.unspent[i]; {
		case approved.Kind != a.Kind:
		case a.Kind == event.Shell:
			if a.Command != "" && approved.Command == a.Command && approved.Dir == a.Dir {
				p.unspent = slices.Delete(p.unspent, i, i+1)
				return true
			}
		case slices.Contains(approved.Paths, a.Paths[0]):
			if a.Kind == event.Edit {
				approved.Paths = slices.DeleteFunc(approved.Paths, func(path string) bool { return path == a.Paths[0] })
			}
			return true
		}
	}
	return false
}

func (p *approvals) revoke(call string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unspent = slices.DeleteFunc(p.unspent, func(a driver.Action) bool { return a.ID == call })
	delete(p.hooked, call)
	p.inputs.Delete(call)
}

func (p *approvals) note(call hookedCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hooked == nil {
		p.hooked = map[string]hookedCall{}
	}
	p.hooked[call.ID] = call
}

// recall returns a call as its hook told of it, if one did, and whether it was
// cleared then. It does so once.
func (p *approvals) recall(a driver.Action) (_ driver.Action, cleared bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	call, ok := p.hooked[a.ID]
	if !ok {
		return a, false
	}
	delete(p.hooked, a.ID)
	return call.Action, call.cleared
}
