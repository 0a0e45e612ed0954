//go:build unix

package compat

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A scribe is a harness in this process. It obeys the last line of a prompt.
//
//	echo        say its native session's id and all that it was sent
//	work        think, plan, make a picture and say more than an event holds
//	run CMD     ask to run a command, and say whether it may
//	write FILE  write a file in the workspace
type scribe struct {
	driver.Config
	resumed string
}

func (*scribe) Describe() driver.Description {
	return driver.Description{Name: "scribe", Service: true}
}

func (*scribe) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (*scribe) New(cfg driver.Config) driver.Conn { return &scribe{Config: cfg} }

func (s *scribe) Open(_ context.Context, nativeID string) error {
	s.resumed = nativeID
	s.Host.Identify(cmp.Or(nativeID, "native-"+s.Harness.Name))
	s.Host.Offer([]driver.SlashCommand{{Name: "review", Hint: "[branch]"}})
	return nil
}

var distant = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *scribe) Prompt(ctx context.Context, t *driver.Turn) (err error) {
	if s.Harness.Name == "spent" {
		return driver.Errorf(event.CodeRateLimited, "has reached its limit")
	}
	answer := "Done."
	switch verb, rest, _ := strings.Cut(t.Text[strings.LastIndex(t.Text, "\n")+1:], " "); verb {
	case "echo":
		answer = "resumed " + s.resumed + "\n" + t.Context + t.Text
	case "work":
		t.Emit(event.ThoughtDelta{Text: "Hm."})
		t.Emit(event.PlanUpdated{Steps: []event.PlanStep{{Text: "Draw", Status: event.PlanCompleted}}})
		t.Emit(event.ContextUpdated{Used: 100, Window: 200_000})
		t.Emit(event.QuotaUpdated{Windows: []event.QuotaWindow{{Name: "week", Used: new(0.25), Resets: distant}}})
		t.Emit(event.ToolCompleted{ID: "draw", Kind: event.Other, Name: "draw", Output: strings.Repeat("línea\n", 50_000)})
		t.Artifact("draw", driver.File{Name: "plot.png", MediaType: "image/png", Data: []byte("\x89PNG\x00\xff")})
	case "run":
		call := event.Tool{ID: "run", Kind: event.Shell, Name: "shell", Command: rest}
		if answer = "denied"; t.Authorize(ctx, driver.Action{Tool: call}).Allow {
			answer = "allowed"
			t.Emit(event.ToolCompleted(call))
		}
	case "write":
		err = os.WriteFile(filepath.Join(s.Dir, rest), []byte("by "+s.Harness.Name+"\n"), 0o600)
	}
	t.Emit(event.MessageDelta{Text: answer})
	t.Emit(event.UsageUpdated{Input: new(int64(100)), Output: new(int64(20)), CostUSD: new(0.5)})
	return err
}
