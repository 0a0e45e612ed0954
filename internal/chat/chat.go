// Package chat is a conversation in a terminal. It is a view of a session's log:
// what is typed here is submitted to the session, and shown when the log has it.
package chat

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/chat/screen"
)

// Options say what a chat begins with.
type Options struct {
	Runtime *reins.Runtime
	Session *reins.Session
	// Fresh is set if the session was made for this chat, which deletes it if it stays empty.
	Fresh bool
	// First is sent at once if it has text. Its settings go with every prompt.
	First reins.Prompt
	// Scripted, unless nil, are the harnesses that have the scripted model. No other may be used.
	Scripted []string
	// Claims returns what a harness's driver says it can do.
	Claims func(harness string) map[driver.Feature]driver.Claim
	// History is the file that keeps what was typed.
	History string
	Color   bool
	// Reference returns how a suggested command names a session.
	Reference func(reins.SessionInfo) string
}

// Run holds a chat on stdin and stdout until the person leaves or ctx ends. It
// returns the session that they left, or nil if nothing is kept of it.
func Run(ctx context.Context, opts Options) (*reins.SessionInfo, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	m := newModel(ctx, opts, screen.New(os.Stdin, os.Stdout, opts.Color))
	err := m.run()
	return m.talk.leave(context.WithoutCancel(ctx)), errors.Join(err, m.fault)
}

func (m *model) run() error {
	if err := m.screen.Take(); err != nil {
		return err
	}
	defer m.screen.Release()
	program := tea.NewProgram(m, tea.WithContext(m.ctx), tea.WithoutRenderer(), tea.WithoutSignalHandler())

	resized := make(chan os.Signal, 1)
	screen.NotifyResize(resized)
	defer close(resized)
	defer signal.Stop(resized)
	go func() {
		for range resized {
			program.Send(next(nil))
		}
	}()

	_, err := program.Run()
	if m.talk.log.settle(); m.talk.run != nil { // which can take as long as the grace that a harness has
		m.page.tell("Stopping any run that was sent from here.")
	}
	m.page.Gap()
	if m.screen.Taken() {
		_ = m.screen.Draw(m.page.take(), screen.Frame{}) // the terminal may have gone
	}
	if m.ctx.Err() != nil {
		return m.ctx.Err()
	}
	return err
}
