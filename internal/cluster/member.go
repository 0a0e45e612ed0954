package cluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/store"
)

const (
	// reportEvery is how often a node reports when nothing has rung, and
	// drainPoll how often one that is draining looks whether it is done.
	reportEvery = 2 * time.Second
	drainPoll   = 100 * time.Millisecond
	// farewell is how long a node that stops tries to say so.
	farewell = 2 * time.Second
)

// Options describe the node that a process is to be.
type Options struct {
	// Node has its Name, URL, Version, Labels, Capacity, Scripted and Draining.
	Node Node
	// Harnesses are those that it offers once Probe finds them ready.
	Harnesses []string
	Probe     Probe
	// Busy reports whether it has work that is not a run.
	Busy   func() bool
	Logger *slog.Logger
}

// A Member is this process's place in the cluster. It is safe for concurrent use.
type Member struct {
	rt     *reins.Runtime
	stage  backstage.Stage
	token  string
	busy   func() bool
	logger *slog.Logger

	joined  context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mu       sync.Mutex
	self     Node
	changed  chan struct{}
	admitted int
}

// Join makes the process a node, until [Member.Leave]. The runtime must have a shared database.
func Join(ctx context.Context, rt *reins.Runtime, opts Options) (*Member, error) {
	m := &Member{
		rt: rt, stage: backstage.Of(rt), token: rand.Text(), busy: opts.Busy, logger: opts.Logger,
		self: opts.Node, changed: make(chan struct{}),
	}
	m.self.Home, m.self.Started = m.stage.Process.Home(), time.Now().UTC()
	m.self.Labels = slices.Compact(slices.Sorted(slices.Values(m.self.Labels)))
	m.joined, m.end = context.WithCancelCause(context.WithoutCancel(ctx))
	m.scout(ctx, opts.Harnesses, opts.Probe)
	if err := m.claim(ctx); err != nil {
		m.end(nil)
		m.running.Wait()
		return nil, err
	}
	m.running.Go(m.keepUp)
	m.running.Go(m.tidyUp)
	return m, nil
}

// Leave tells the others that this node has stopped.
func (m *Member) Leave() {
	m.end(nil)
	m.running.Wait()
	m.update(func(n *Node) { n.Alive, n.Stopped = false, true })
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if _, err := m.stage.Store.ReportNode(ctx, m.Self().record()); err == nil { // or else it is shown as down
		m.stage.Process.Ring(Topic)
	}
}

// Context ends when the process is no longer a node. If another has taken its
// name during a lapse, the cause is [reins.ErrNameTaken].
func (m *Member) Context() context.Context { return m.joined }

// Self describes this node, but for its load and when it was seen.
func (m *Member) Self() Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	self := m.self
	if term := m.stage.Process.Latest(); term.ID != self.Process || term.Lapsed() { // as just after a thaw
		self.Alive = false
	}
	return self
}

// Changed is closed at the next change of what [Member.Self] returns. Call it first.
func (m *Member) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

func (m *Member) update(change func(*Node)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.self
	if change(&m.self); !reflect.DeepEqual(before, m.self) {
		close(m.changed)
		m.changed = make(chan struct{})
	}
}

// Admit reports whether the node may begin some work. If so, it is not drained
// before done is called, by when the work must have ended or have submitted its run.
func (m *Member) Admit() (done func(), ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.self.Draining {
		return nil, false
	}
	m.admitted++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.admitted--
	}, true
}

// Token is what this node shows to the others.
func (m *Member) Token() string { return m.token }

// Trusts reports whether a token is that of a live node.
func (m *Member) Trusts(ctx context.Context, token string) (bool, error) {
	return m.stage.Store.IsNodeToken(ctx, hash(token))
}

func hash(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// ErrGone is the cause with which the context of [Member.While] ends.
var ErrGone = errors.New("it has stopped or lost its lease")

// While returns a context that also ends when another node is no longer alive. A
// frozen one keeps its connections open, so nothing else would end a wait for it.
func (m *Member) While(ctx context.Context, other Node) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	process := m.stage.Process
	go func() {
		for ctx.Err() == nil {
			departed := process.Heard(lease.Departures)
			if alive, err := m.stage.Store.Alive(ctx, other.Process); !alive && err == nil {
				cancel(ErrGone)
			}
			select {
			case <-departed:
			case <-time.After(process.Lease()):
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// claim takes the node's name for the present term. A node that has just died elsewhere
// holds it until its lease runs out, so only one that goes on renewing is a rival.
func (m *Member) claim(ctx context.Context) error {
	for expires := int64(0); ; {
		term, err := m.stage.Process.Term(ctx)
		if err != nil {
			return err
		}
		record := m.Self().record()
		record.Process, record.Token = term.ID, hash(m.token)
		if err := m.stage.Store.ClaimNode(ctx, record); err == nil {
			return m.settle(ctx, record)
		} else if !errors.Is(err, store.ErrNameTaken) {
			return err
		}
		records, err := m.stage.Store.Nodes(ctx)
		if err != nil {
			return err
		}
		for _, r := range records {
			switch {
			case r.Name != record.Name || r.Expires == 0:
			case expires == 0:
				expires = r.Expires
				m.logger.Info("waiting to see whether the node of this name is alive", "node", r.Name)
			case expires != r.Expires:
				rival, _ := fromRecord(r)
				return refuse(reins.ErrNameTaken, "a node named %s is already running, at %s; give this one another name with --node", r.Name, rival.URL)
			}
		}
		select {
		case <-time.After(drainPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// settle opens for work under a claimed record, unless it has been asked to drain meanwhile.
func (m *Member) settle(ctx context.Context, record store.Node) error {
	drain, err := m.stage.Store.ReportNode(ctx, record)
	if err == nil {
		m.update(func(n *Node) { n.Process, n.Alive, n.Draining, n.Drained = record.Process, true, drain, false })
		m.stage.Process.Ring(Topic)
	}
	return err
}

// keepUp keeps the record and the node in step, and rejoins after a lapse.
func (m *Member) keepUp() {
	process := m.stage.Process
	for told := m.Self(); m.joined.Err() == nil; {
		changed, rung, term := m.Changed(), process.Heard(Topic), process.Latest()
		self := m.Self()
		var err error
		if self.Alive {
			err = m.report(m.joined, self)
		} else {
			m.update(func(n *Node) { n.Alive = false })
			err = m.claim(m.joined)
		}
		lapsed, wait := term.Context().Done(), reportEvery
		switch {
		case errors.Is(err, reins.ErrNameTaken):
			m.end(err)
		case err != nil && m.joined.Err() == nil:
			m.logger.Warn("reporting to the cluster", "error", err)
			lapsed = nil
		case !self.Alive:
			m.logger.Info("joined the cluster again", "node", self.Name)
		case !reflect.DeepEqual(told, self):
			if told.State() != self.State() {
				m.logger.Info("this node is "+string(self.State()), "node", self.Name)
			}
			told = self
			process.Ring(Topic)
		case self.State() == Draining:
			wait = drainPoll
		}
		select {
		case <-changed:
		case <-rung:
		case <-lapsed:
		case <-time.After(wait):
		case <-m.joined.Done():
		}
	}
}

func (m *Member) report(ctx context.Context, self Node) error {
	drain, err := m.stage.Store.ReportNode(ctx, self.record())
	if errors.Is(err, store.ErrNotFound) {
		m.update(func(n *Node) { n.Alive = false })
	}
	if err != nil {
		return err
	}
	m.update(func(n *Node) { n.Draining, n.Drained = drain, n.Drained && drain })
	if !drain {
		return nil
	}
	// Work passes from admitted to a run, so they are looked at in that order.
	m.mu.Lock()
	working := m.admitted > 0
	m.mu.Unlock()
	if working = working || m.busy(); !working {
		if working, err = m.stage.Store.Working(ctx, self.Process); err != nil {
			return err
		}
	}
	m.update(func(n *Node) { n.Drained = !working })
	return nil
}
