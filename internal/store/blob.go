package store

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// An event's blob is a JSON object whose fields replace those of its preview.
const (
	maxPayload   = 256 << 10
	previewBytes = 8 << 10
	previewItems = 16
	partBytes    = 256 << 10
)

// Blob returns a blob whole.
func (s *Store) Blob(ctx context.Context, session, id string) ([]byte, error) {
	parts, err := all(ctx, s.db, column[[]byte],
		`SELECT data FROM blobs WHERE session = $1 AND id = $2 ORDER BY part`, session, id)
	if _, err := first(parts, err); err != nil {
		return nil, fmt.Errorf("blob %s: %w", id, err)
	}
	return bytes.Join(parts, nil), nil
}

// Expand returns e with its whole payload in place of a preview.
func (s *Store) Expand(ctx context.Context, e event.Event) (event.Event, error) {
	if e.Blob == "" {
		return e, nil
	}
	blob, err := s.Blob(ctx, e.Session, e.Blob)
	if err != nil {
		return e, err
	}
	preview, err := wire.Marshal(e.Data)
	if err != nil {
		return e, err
	}
	e.Blob = ""
	e.Data, err = event.Decode(e.Type(), preview, blob)
	return e, err
}

// PutBlob stores a blob, in order with the events.
func (w *Writer) PutBlob(id string, data []byte) {
	w.do(len(data), func(tx *batch) { tx.putBlob(w.session, id, data) })
}

func (b *batch) putBlob(session, id string, data []byte) {
	for part := 0; part == 0 || len(data) > 0; part++ {
		n := min(len(data), partBytes)
		b.putPart(session, id, part, data[:n])
		data = data[n:]
	}
}

func (b *batch) putPart(session, id string, part int, data []byte) {
	if data == nil {
		data = []byte{} // which is not NULL
	}
	b.exec(`INSERT INTO blobs VALUES ($1, $2, $3, $4)`, session, id, part, data)
}

// spool moves a payload to a blob, and returns the preview to log in its place.
func (b *batch) spool(e *event.Event, payload []byte) ([]byte, error) {
	if e.Blob != "" { // it has a long text too, which must join the rest
		parts, err := all(b.ctx, b.tx, column[[]byte],
			`SELECT data FROM blobs WHERE session = $1 AND id = $2 ORDER BY part`, e.Session, e.Blob)
		if err != nil {
			return nil, err
		}
		whole, err := event.Decode(e.Type(), payload, bytes.Join(parts, nil))
		if err != nil {
			return nil, err
		}
		if payload, err = wire.Marshal(whole); err != nil {
			return nil, err
		}
	}
	e.Blob = NewID("blob")
	b.putBlob(e.Session, e.Blob, payload)

	var value any
	if err := wire.Unmarshal(payload, &value); err != nil {
		return nil, err
	}
	return wire.Marshal(shorten(value, previewBytes))
}

// shorten cuts a JSON value down, keeping its shape. Deeper parts get less room.
func shorten(value any, room int) any {
	inner := room / previewItems
	switch v := value.(type) {
	case string:
		return clip(v, max(room, titleBytes))
	case []any:
		v = v[:min(len(v), previewItems, inner)]
		for i := range v {
			v[i] = shorten(v[i], inner)
		}
		return v
	case map[string]any:
		kept := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), previewItems, inner)] {
			kept[clip(key, titleBytes)] = shorten(v[key], room/2)
		}
		return kept
	}
	return value
}

// A Text gathers a message of any length in little memory.
type Text struct {
	w       *Writer
	held    strings.Builder
	preview string
	blob    string
	parts   int
}

// NewText returns an empty Text. It is not safe for concurrent use.
func (w *Writer) NewText() *Text { return &Text{w: w} }

// Add appends s, which is valid UTF-8.
func (t *Text) Add(s string) {
	if t.held.WriteString(s); t.held.Len() > maxPayload {
		t.spill("")
	}
}

// Close returns the text if it is short. Otherwise it returns a preview, and
// the blob that completes any payload with a "text" field.
func (t *Text) Close() (text, blob string) {
	if t.blob == "" {
		return t.held.String(), ""
	}
	t.spill(`"}`)
	return t.preview, t.blob
}

func (t *Text) spill(suffix string) {
	held, prefix := t.held.String(), ""
	if t.held.Reset(); suffix == "" {
		t.held.Grow(maxPayload + previewBytes) // more is on its way
	}
	if t.blob == "" {
		t.blob, t.preview, prefix = NewID("blob"), strings.Clone(clip(held, previewBytes)), `{"text":"`
	}
	blob, part := t.blob, t.parts
	t.parts++
	t.w.do(len(held), func(tx *batch) {
		quoted, err := wire.Marshal(held)
		if tx.require(err == nil, err); err == nil {
			tx.putPart(t.w.session, blob, part, slices.Concat([]byte(prefix), quoted[1:len(quoted)-1], []byte(suffix)))
		}
	})
}
