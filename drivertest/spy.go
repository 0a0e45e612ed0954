package drivertest

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A spy notes the things about a driver that the log does not show.
type spy struct {
	driver.Driver
	// conns counts the times that the harness was started.
	conns atomic.Int64
	// nativeID is the latest that a Conn has reported.
	nativeID atomic.Pointer[string]
	// offers is set once a Conn has reported its slash commands.
	offers atomic.Bool

	mu sync.Mutex
	// leaks are the kinds of call that the latest Conn cannot gate at all.
	leaks []event.Kind
}

func (s *spy) New(cfg driver.Config) driver.Conn {
	s.conns.Add(1)
	s.nativeID.Store(new(""))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaks, cfg.Host = nil, spyHost{cfg.Host, s}
	return s.Driver.New(cfg)
}

// SkillDirs passes on an optional method, which embedding would hide.
func (s *spy) SkillDirs(h driver.Harness) []string {
	if keeper, ok := s.Driver.(driver.SkillKeeper); ok {
		return keeper.SkillDirs(h)
	}
	return nil
}

func (s *spy) disclosed(kind event.Kind) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.leaks, kind)
}

type spyHost struct {
	driver.Host
	spy *spy
}

func (h spyHost) Identify(nativeID string) {
	h.spy.nativeID.Store(&nativeID)
	h.Host.Identify(nativeID)
}

func (h spyHost) Offer(commands []driver.SlashCommand) {
	h.Host.Offer(commands)
	h.spy.offers.Store(true)
}

func (h spyHost) Disclose(leak driver.Leak) error {
	if len(leak.Programs) == 0 {
		h.spy.mu.Lock()
		h.spy.leaks = append(h.spy.leaks, leak.Kinds...)
		h.spy.mu.Unlock()
	}
	return h.Host.Disclose(leak)
}
