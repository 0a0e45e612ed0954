package nanoclaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A conn is one session's part in the conversation.
type conn struct {
	cfg      driver.Config
	settings settings
	floor    floor
	// id is of our own making: the record's count of clears, a dot and a UUID.
	id string
	// introduced is set once the person has been told what this harness is.
	introduced bool
	// latest stays connected after its turn, for replies that come late.
	latest atomic.Pointer[exchange]
}

// Open implements [driver.Conn]. A new session joins the conversation as it is.
func (c *conn) Open(ctx context.Context, nativeID string) (err error) {
	if c.settings, err = readSettings(c.cfg.Harness); err != nil {
		return err
	}
	if err := c.settings.knock(ctx); err != nil {
		return err
	}
	if err := c.cfg.Host.Disclose(driver.Leak{
		Kinds:  []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch, event.Other},
		Reason: "runs every tool in its container without asking, on whatever folders are mounted there",
	}); err != nil {
		return err
	}
	if c.cfg.NoUserConfig {
		c.cfg.Host.Notify(event.Notice{Topic: "user_config", Text: "NanoClaw always runs with its own config."})
	}
	c.cfg.Scope.Defer(func(context.Context) error {
		c.latest.Load().close()
		return nil
	})
	c.floor, c.id, c.introduced = newFloor(c.cfg.Harness.DataDir, c.settings.socket), nativeID, nativeID != ""
	if nativeID == "" {
		c.identify(c.floor.read())
	}
	return nil
}

func (c *conn) identify(r record) {
	c.id = fmt.Sprint(r.Clears, ".", uuid.NewString())
	c.cfg.Host.Identify(c.id)
}

// Prompt implements [driver.Conn].
func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	unsent := func(err error) error { return errors.Join(cmp.Or(ctx.Err(), err), driver.ErrNotKept) }
	text, err := compose(t)
	if err != nil {
		return unsent(err)
	}
	release, err := c.floor.take(ctx, func() {
		t.Emit(event.Progress{Text: "Waiting for another session's turn on NanoClaw to end"})
	})
	if err != nil {
		return unsent(err)
	}
	defer release()

	before := c.floor.read()
	if !strings.HasPrefix(c.id, fmt.Sprint(before.Clears, ".")) {
		return driver.ErrSessionGone
	}
	c.warn(t.Sink, before)
	now := record{Clears: before.Clears, Speaker: c.id, Unfinished: true}
	if err := c.floor.write(now); err != nil {
		return unsent(err)
	}
	if err := c.send(ctx, t.Sink, text); err != nil {
		return unsent(errors.Join(err, c.floor.write(before)))
	}

	last, err := c.latest.Load().await(ctx, c.settings.quiet)
	if now.Unfinished = err != nil; text == clearCommand && last == clearedReply {
		now.Clears++
		c.identify(now)
		now.Speaker = c.id
		t.Emit(notice("NanoClaw's one conversation is now empty, for every session and for its own terminal client."))
	}
	return cmp.Or(err, failure(last), c.floor.write(now))
}

// send connects anew, since another client may have taken the socket over.
func (c *conn) send(ctx context.Context, sink driver.Sink, text string) error {
	socket, err := c.settings.dial(ctx)
	if err != nil {
		return err
	}
	x := listen(socket, c.cfg.Host, sink)
	c.latest.Swap(x).close()
	return x.send(ctx, text)
}

// warn says whose turns, other than this session's, the answer may draw on or be to.
func (c *conn) warn(sink driver.Sink, r record) {
	switch x := c.latest.Load(); {
	case !c.introduced:
		sink.Emit(notice("NanoClaw has one conversation. This session joins it, so the agent remembers what others have said there, " +
			"and they will find what is said here. It works in its own container, not in this workspace, and cannot read attachments."))
	case r.Speaker != c.id:
		sink.Emit(notice("Another session has spoken in NanoClaw's one conversation since this one's last turn. The agent remembers that too."))
	case x != nil && x.displaced.Load():
		sink.Emit(notice("Another client has spoken in NanoClaw's one conversation since this session's last turn. The agent remembers that too."))
	}
	c.introduced = true
	if r.Unfinished {
		sink.Emit(notice("NanoClaw may still be at work on an earlier prompt, and its replies do not say which one they answer."))
	}
}

func notice(text string) event.Notice { return event.Notice{Topic: "shared", Text: text} }
