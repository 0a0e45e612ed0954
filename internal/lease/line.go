package lease

import (
	"context"
	"os"
	"time"

	"github.com/reins/reins/internal/store"
)

const (
	// beats is how many heartbeats there are to a lease.
	beats  = 10
	redial = 100 * time.Millisecond
	// pace is the least time between two sendings, in which rings gather.
	pace = 4 * time.Millisecond
)

// patience bounds one exchange with the database. It leaves time to try another
// connection before the term lapses.
func (p *Process) patience() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), p.self.Lease/3)
}

// keepUp works the line until Close, and replaces it whenever it breaks.
func (p *Process) keepUp(line *store.Line) {
	for nextBeat := time.Now().Add(p.self.Lease / beats); line != nil; nextBeat = time.Now() {
		err := p.work(line, nextBeat)
		ctx, cancel := p.patience()
		if err == nil {
			p.leave(ctx, line)
		}
		_ = line.Close(ctx)
		cancel()
		if err == nil {
			break
		}
		p.logger.Warn("lost the connection to the database", "error", err)
		line = p.redial()
	}
	p.Latest().end()
}

// redial returns nil if the process is closed first.
func (p *Process) redial() *store.Line {
	for pause(p.open, redial); p.open.Err() == nil; pause(p.open, redial) {
		ctx, cancel := context.WithTimeout(p.open, p.self.Lease/3)
		line, err := p.store.Listen(ctx, p.self.Lease/beats)
		cancel()
		if err == nil {
			p.logger.Info("connected to the database again")
			p.RouseAll()
			return line
		}
	}
	return nil
}

// work beats, sends and receives, until the line fails or the process is closed.
func (p *Process) work(line *store.Line, nextBeat time.Time) error {
	for nextSend := time.Now(); p.open.Err() == nil; {
		ctx, cancel := p.patience()
		var err error
		if now := time.Now(); !now.Before(nextBeat) {
			nextBeat, err = now.Add(p.self.Lease/beats), p.beat(ctx, line)
		} else if !now.Before(nextSend) && p.Pending() {
			nextSend, err = now.Add(pace), p.send(ctx, line)
		}
		cancel()
		if err == nil {
			err = p.receive(line, nextBeat, nextSend)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Process) send(ctx context.Context, line *store.Line) error {
	return p.Outgoing(func(messages []string) error { return line.Send(ctx, messages) })
}

// receive acts on messages until it is time to beat, or to send.
func (p *Process) receive(line *store.Line, nextBeat, nextSend time.Time) error {
	ctx, cancel := context.WithDeadline(p.open, nextBeat)
	defer cancel()
	p.mu.Lock()
	p.nudge = cancel
	p.mu.Unlock()
	if p.Pending() {
		defer time.AfterFunc(time.Until(nextSend), cancel).Stop()
	}
	for {
		switch message, err := line.Receive(ctx); {
		case err != nil && ctx.Err() != nil && !line.Broken():
			return nil
		case err != nil:
			return err
		case message == store.Departure:
			p.Wake(Departures)
		default:
			p.Incoming(message)
		}
	}
}

func (p *Process) stir() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.nudge()
}

// beat renews the term or begins another, and evicts the processes that have ended.
func (p *Process) beat(ctx context.Context, line *store.Line) error {
	t := p.Latest()
	if t != nil && !t.Lapsed() {
		asked := time.Now()
		switch alive, err := line.Renew(ctx, t.ID); {
		case err != nil:
			return err
		case alive:
			t.renewed(asked, p.self.Lease)
			return p.evict(ctx, line)
		}
	}
	if t != nil {
		t.end()
	}
	next, err := p.newTerm()
	if err != nil {
		return err
	}
	self := p.self
	self.ID = next.ID
	if err := line.Join(ctx, self); err != nil {
		next.end()
		_ = os.Remove(next.pulse.Path()) // if it did join, it expires
		return err
	}
	err = p.evict(ctx, line) // the old term too, whose pulse has stopped
	p.mu.Lock()
	p.term = next
	p.mu.Unlock()
	if t != nil {
		p.logger.Warn("lost the lease on the database, stopped all that was running, and took a new one", "was", t.ID, "now", next.ID)
		_ = os.Remove(t.pulse.Path())
		close(t.succeeded)
		p.RouseAll()
	}
	return err
}

func (p *Process) evict(ctx context.Context, line *store.Line) error {
	residents, err := line.Residents(ctx, p.self.Home)
	if err != nil {
		return err
	}
	var ended []string
	for _, id := range residents {
		if p.died(id) {
			ended = append(ended, id)
		}
	}
	if err := line.Evict(ctx, ended); line.Broken() {
		return err
	} else if err != nil { // a frozen process may be in the way for a while
		p.logger.Debug("evicting processes", "error", err)
		return nil
	}
	for _, id := range ended {
		_ = os.Remove(p.pulsePath(id))
	}
	return nil
}

// leave sends the last rings, and evicts the process itself.
func (p *Process) leave(ctx context.Context, line *store.Line) {
	t := p.Latest()
	t.end()
	if p.send(ctx, line) == nil && line.Evict(ctx, []string{t.ID}) == nil {
		_ = os.Remove(t.pulse.Path())
	}
}
