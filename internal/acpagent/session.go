package acpagent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// lookAgain is how often to look for what the log does not tell, such as settings
// that were changed in the browser.
const lookAgain = time.Second

// A session is one that the editor has open.
type session struct {
	*reins.Session
	agent  *agent
	client clientCapabilities
	opened reins.SessionInfo
	// mounted is set if its MCP servers are the editor's.
	mounted bool

	narrator *narrator
	// seen is the Seq of the last event that the editor has.
	seen int64
	// watching ends, with the reason, when the editor is told no more.
	watching context.Context
	end      context.CancelCauseFunc
	watchers sync.WaitGroup
	nudged   chan struct{}

	mu sync.Mutex
	// turns are the editor's own runs, by id.
	turns map[string]*turn

	telling sync.Mutex
	told    outline
}

// An outline is what the editor shows around a conversation.
type outline struct {
	options  []option
	mode     string
	title    string
	commands []command
}

func newSession(a *agent, stored *reins.Session, info reins.SessionInfo, client clientCapabilities) *session {
	s := &session{
		Session: stored, agent: a, client: client, opened: info, seen: info.LastSeq,
		nudged: make(chan struct{}, 1), turns: map[string]*turn{},
	}
	s.watching, s.end = context.WithCancelCause(a.alive)
	s.narrator = newNarrator(s, stored, info.ID)
	return s
}

// replay shows the editor the whole log.
func (s *session) replay(ctx context.Context) error {
	s.narrator.replaying, s.seen = true, 0
	defer func() { s.narrator.replaying = false }()
	for e, err := range s.Recap(ctx, 0, math.MaxInt32) {
		if err := s.show(e, err); err != nil {
			return err
		}
	}
	s.narrator.showUsage(ctx)
	return nil
}

// greet completes the reply that opens the session. Updates begin only after it,
// as the editor may not know the session's id before.
func (s *session) greet(reply object) sequel {
	s.telling.Lock()
	defer s.telling.Unlock()
	settings := s.agent.inForce(s.opened.Settings)
	s.told = outline{options: s.agent.options(settings), mode: currentMode(settings)}
	reply["configOptions"] = s.told.options
	reply["modes"] = object{"currentModeId": s.told.mode, "availableModes": modes()}
	return sequel{reply, func() {
		s.watch(s.follow)
		s.watch(s.keepCurrent)
		s.watch(func(ctx context.Context) error {
			s.agent.catalog.survey()
			s.warm(ctx, settings.Harness)
			return nil
		})
	}}
}

// watch runs work in the background, unless the session has ended for the editor,
// as it does if work fails.
func (s *session) watch(work func(context.Context) error) (started bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watching.Err() != nil {
		return false
	}
	s.watchers.Go(func() {
		if err := work(s.watching); errors.Is(err, reins.ErrNotFound) {
			s.end(refusal(codeNotFound, "session %s has been deleted; start a new one", s.ID()))
		} else if err != nil {
			s.end(fmt.Errorf("%w; load the session again", err))
		}
	})
	return true
}

func (s *session) stop() {
	s.mu.Lock()
	s.end(notOpen(s.ID()))
	s.mu.Unlock()
	s.watchers.Wait()
}

func (s *session) follow(ctx context.Context) error {
	for e, err := range s.Follow(ctx, s.seen) {
		if err := s.show(e, err); err != nil {
			return err
		}
	}
	return nil
}

// show takes the next result of reading the log.
func (s *session) show(e event.Event, err error) error {
	if err != nil {
		return err
	}
	if err := s.narrator.show(s.watching, e); err != nil {
		return err
	}
	s.seen = e.Seq
	if t := s.turn(e.Run); t != nil && e.Ends() {
		t.ended <- e
	}
	return nil
}

// warm starts the harness ahead of a prompt, which reports whatever goes wrong.
func (s *session) warm(ctx context.Context, harness string) {
	if _, err := s.agent.Cast(ctx, harness); err == nil {
		s.agent.report("starting a harness", s.Warm(ctx, s.agent.Run))
	}
}

// nudge has the outline published without waiting for it.
func (s *session) nudge() {
	select {
	case s.nudged <- struct{}{}:
	default:
	}
}

func (s *session) keepCurrent(ctx context.Context) error {
	ticker := time.NewTicker(lookAgain)
	defer ticker.Stop()
	for {
		if err := s.publish(ctx); err != nil {
			return err
		}
		select {
		case <-s.nudged:
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// publish tells the editor how the outline differs from the one that it has.
func (s *session) publish(ctx context.Context) error {
	s.telling.Lock()
	defer s.telling.Unlock()
	info, err := s.Info(ctx)
	if err != nil {
		return err
	}
	theirs, err := s.Commands(ctx)
	if err != nil {
		return err
	}
	settings := s.agent.inForce(info.Settings)
	now := outline{s.agent.options(settings), currentMode(settings), title(info), commands(theirs)}
	tell := func(kind, field string, before, after any) {
		if !reflect.DeepEqual(before, after) {
			s.agent.update(s.ID(), kind, object{field: after})
		}
	}
	tell("config_option_update", "configOptions", s.told.options, now.options)
	tell("current_mode_update", "currentModeId", s.told.mode, now.mode)
	tell("session_info_update", "title", s.told.title, now.title)
	tell("available_commands_update", "availableCommands", s.told.commands, now.commands)
	s.told = now
	return nil
}
