package bell

import (
	"errors"
	"fmt"
	"testing"
)

func fired(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// carry gives what from has to send to every exchange, itself included, and counts the messages.
func carry(t *testing.T, from, to *Exchange) (count int) {
	t.Helper()
	_ = from.Outgoing(func(messages []string) error {
		for _, m := range messages {
			if len(m) >= 8000 {
				t.Errorf("a message has %d bytes, which is too many to send", len(m))
			}
			from.Incoming(m)
			to.Incoming(m)
		}
		count = len(messages)
		return nil
	})
	return count
}

func TestRingsAreMergedAndOutlastAFailedSending(t *testing.T) {
	var told int
	here, there := NewExchange(func() { told++ }), NewExchange(func() {})
	var waits []<-chan struct{}
	for i := range 1000 {
		session := fmt.Sprintf("ses_%014d", i)
		waits = append(waits, there.Bell(session).Changed())
		owner := here.Bell(session)
		owner.Host()
		for range 50 {
			owner.Announce()
		}
	}
	_ = here.Outgoing(func([]string) error { return errors.New("cut") })
	if messages := carry(t, here, there); messages != 3 || told != 1 || here.Pending() {
		t.Errorf("got %d messages after %d alerts, want 3 after one, and none left", messages, told)
	}
	for i, changed := range waits {
		if !fired(changed) {
			t.Fatalf("reader %d was not woken", i)
		}
	}
}

func TestAReaderKnowsWhetherThereIsAnOwner(t *testing.T) {
	here, there := NewExchange(func() {}), NewExchange(func() {})
	owner, reader := here.Bell("s"), there.Bell("s")
	for _, step := range []struct {
		name     string
		act      func()
		attended bool
	}{
		{"an append", func() { owner.Host(); owner.Announce() }, true},
		{"a departure", func() { there.Rouse([]string{"s"}) }, false},
		{"another append", owner.Announce, true},
		{"an append and a release together", func() { owner.Announce(); owner.Leave(); owner.Announce() }, false},
	} {
		changed := reader.Changed()
		step.act()
		carry(t, here, there)
		if !fired(changed) || reader.Attended() != step.attended {
			t.Errorf("after %s: woken is %t and attended is %t", step.name, fired(changed), reader.Attended())
		}
	}
}

func TestCallsAndTopicsReachOnlyThoseWhoWaitForThem(t *testing.T) {
	here, there := NewExchange(func() {}), NewExchange(func() {})
	called, other := there.Bell("s").Called(), there.Bell("other").Called()
	heard, unheard := there.Heard("news"), there.Heard("s")
	here.Bell("s").Call()
	here.Ring("news")
	echo := here.Heard("news")
	carry(t, here, there)
	if got := fmt.Sprint(fired(called), fired(heard), fired(other), fired(unheard), fired(echo)); got != "true true false false false" {
		t.Errorf("got %s, want only the first two woken", got)
	}
	if there.RouseAll(); !fired(other) || !fired(unheard) {
		t.Error("not everyone was woken after rings may have been lost")
	}
}
