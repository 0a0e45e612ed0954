package runner

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/seal"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// A link is a binding with its harness running. It is the Conn's [driver.Host].
type link struct {
	seal.Seal
	harness  *launch.Harness
	instance launch.Instance
	conn     driver.Conn
	// endpoint is nil if the driver takes no hub, and missesHub is set once a run has gone without.
	endpoint  *hub.Endpoint
	missesHub bool
	// setup stands for all that the Conn was given and cannot change.
	setup string
	// shaped is set if the harness enforces the schema.
	shaped bool
	// unproven is set while a resumed session has yet to show that it is there.
	unproven  bool
	idleSince time.Time

	// job is the latest run to use the link.
	job atomic.Pointer[Job]
	// starting has, until the harness is open, the notices of each attempt to open it.
	starting atomic.Pointer[sync.Map]

	mu          sync.Mutex
	binding     store.Binding
	leaks       []driver.Leak
	confinement confinement
	// warned holds the notices about leaks and the sandbox that the person has had.
	warned []string
}

// update changes the binding, and stores it.
func (l *link) update(change func(*store.Binding)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.binding)
	l.job.Load().Log.Bind(l.binding)
}

func (l *link) bound() store.Binding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.binding
}

func (l *link) Identify(nativeID string) {
	if nativeID != "" && nativeID != l.bound().NativeID {
		l.update(func(b *store.Binding) { b.NativeID, b.Parent = nativeID, "" })
	}
}

func (l *link) Notify(n event.Notice) {
	if given := l.starting.Load(); given != nil {
		if _, again := given.LoadOrStore(n, nil); again {
			return
		}
	}
	l.job.Load().out.Emit(n)
}

func (l *link) Native(message []byte) {
	if j := l.job.Load(); j.order.Raw && wire.Valid(message) {
		j.out.Emit(event.Native{Message: bytes.Clone(message)})
	}
}

func (l *link) Disclose(leak driver.Leak) error {
	l.mu.Lock()
	if !slices.ContainsFunc(l.leaks, func(known driver.Leak) bool { return known.Reason == leak.Reason }) {
		l.leaks = append(l.leaks, leak)
	}
	l.mu.Unlock()
	return l.weighLeaks()
}

// weighLeaks holds every known leak against the latest run's policy.
func (l *link) weighLeaks() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, leak := range l.leaks {
		warning, err := l.job.Load().gate.weigh(leak, l.confinement)
		if err != nil {
			return err
		}
		l.warn("leak", warning)
	}
	return nil
}

// warn gives a notice, unless it is empty or the person has had it. It needs mu.
func (l *link) warn(topic, text string) {
	if text != "" && !slices.Contains(l.warned, text) {
		l.warned = append(l.warned, text)
		l.Notify(event.Notice{Topic: topic, Text: text})
	}
}

var errKilled = driver.Errorf(event.CodeCrashed, "did not stop when asked, and was killed")

// call runs a method of the link's Conn. Once ctx ends, the harness has the
// grace to let it return. A link that can serve no more is dropped.
func (j *Job) call(ctx context.Context, l *link, method func(context.Context) error) error {
	returned := make(chan error, 1)
	go func() { returned <- method(ctx) }()

	var err error
	select {
	case err = <-returned:
	case <-ctx.Done():
		select {
		case err = <-returned:
		case <-time.After(j.Limits.Grace):
			err = errKilled
		case <-j.patience.Done():
			err = errKilled
		}
	}

	// A login or a broken stream is mended only by a new process.
	if spent := []event.Code{event.CodeCrashed, event.CodeTooLarge, event.CodeNeedsLogin}; slices.Contains(spent, launch.Code(err)) ||
		launch.Code(context.Cause(ctx)) == event.CodeNeedsLogin {
		j.dropSoon(l)
	}
	if errors.Is(err, errKilled) {
		select {
		case cause := <-returned:
			j.Logger.Debug("harness killed", "harness", l.harness.Name, "code", launch.Code(cause))
		case <-time.After(j.Limits.Grace):
			j.Logger.Error("a driver outlived its harness", "harness", l.harness.Name)
		}
	}
	return err
}

// dropSoon drops a link while the person waits.
func (j *Job) dropSoon(l *link) {
	const termShare = 3 // of the grace, between TERM and KILL
	brief, cancel := context.WithTimeout(j.patience, j.Limits.Grace/termShare)
	defer cancel()
	j.drop(brief, l)
}
