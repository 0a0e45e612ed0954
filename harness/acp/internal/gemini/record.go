package gemini

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

// A record is a line of a transcript: its header, a message, or a change to those
// before. Of a message it has only the place, as a later one may replace it.
type record struct {
	Session string `json:"sessionId"`
	Kind    string `json:"kind"`

	ID   string `json:"id"`
	Type string `json:"type"`
	span `json:"-"`

	RewindTo string `json:"$rewindTo"`
	Patch    *struct {
		Removed []string `json:"removeIds"`
	} `json:"$patch"`
	Set *struct {
		// Messages, which older versions write, replace all before. They follow as records.
		Messages []struct {
			ID string `json:"id"`
		} `json:"messages"`
	} `json:"$set"`
}

// A span is where a message is in its file.
type span struct{ start, end int64 }

func (s span) load(f *transcript.File) (m message) {
	text := make([]byte, s.end-s.start)
	if _, err := f.ReadAt(text, s.start); err != nil || wire.Unmarshal(text, &m) != nil {
		f.Damaged()
		return message{}
	}
	return m
}

// scan gives take each record, until that returns false. The oldest transcripts are
// one JSON document, whose messages are given as records.
func scan(ctx context.Context, f *transcript.File, take func(*record) bool) error {
	if filepath.Ext(f.Path) == ".json" {
		if _, err := scanDocument(ctx, io.NewSectionReader(f, 0, f.Size()), 0, take); err != nil {
			f.Damaged()
		}
		return ctx.Err()
	}
	return f.Lines(ctx, func(line []byte, offset int64) bool {
		r := record{span: span{offset, offset + int64(len(line))}}
		if wire.Unmarshal(line, &r) != nil {
			f.Damaged()
			return true
		}
		if r.Set == nil || r.Set.Messages == nil {
			return take(&r)
		}
		// The messages come first, so that a summary among them is known for one.
		more, _ := scanDocument(ctx, bytes.NewBuffer(line), offset, take) // it has just been decoded
		return more && take(&r)
	})
}

// scanDocument streams an object that is at offset in its file.
func scanDocument(ctx context.Context, in io.Reader, offset int64, take func(*record) bool) (more bool, err error) {
	d := jsontext.NewDecoder(in, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for more = true; more && err == nil; err = errors.Join(err, ctx.Err()) {
		var r record
		switch _, err = d.ReadToken(); {
		case err != nil || d.StackDepth() == 0:
			return true, err
		case d.PeekKind() == '"' && d.StackDepth() == 1 && d.StackPointer() == "/sessionId" && awaitsValue(d):
			err = json.UnmarshalDecode(d, &r.Session)
			more = take(&r)
		case d.PeekKind() == '"' && d.StackDepth() == 1 && d.StackPointer() == "/kind" && awaitsValue(d):
			err = json.UnmarshalDecode(d, &r.Kind)
			more = take(&r)
		case d.PeekKind() == '[' && (d.StackPointer() == "/messages" || d.StackPointer() == "/$set/messages"):
			more, err = scanMessages(d, offset, take)
		}
	}
	return more, err
}

// awaitsValue reports whether the decoder has just read a member's name.
func awaitsValue(d *jsontext.Decoder) bool {
	_, read := d.StackIndex(d.StackDepth())
	return read%2 == 1
}

func scanMessages(d *jsontext.Decoder, offset int64, take func(*record) bool) (more bool, err error) {
	if _, err := d.ReadToken(); err != nil {
		return true, err
	}
	for d.PeekKind() != ']' {
		text, err := d.ReadValue()
		if err != nil {
			return true, err
		}
		end := offset + d.InputOffset()
		if r := (record{span: span{end - int64(len(text)), end}}); wire.Unmarshal(text, &r) == nil && !take(&r) {
			return false, nil
		}
	}
	return true, nil
}
