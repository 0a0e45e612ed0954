package chat

import (
	"context"
	"errors"
	"io"
	"testing"
)

func TestNothingIsSentToASessionThatCannotBeShown(t *testing.T) {
	m := &model{ctx: t.Context()}
	m.do(m.vital(func(context.Context) (next, error) { return nil, io.ErrUnexpectedEOF }))
	m.queue(func() { t.Error("the first prompt was sent") })
	m.flush()().(next)()
	if m.commit(); !errors.Is(m.fault, io.ErrUnexpectedEOF) {
		t.Errorf("the chat ends with %v", m.fault)
	}
}
