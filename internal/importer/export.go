package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const (
	// Version is that of the exports which this Reins writes and reads.
	Version = 1

	maxExport = 1 << 30
	maxDepth  = 16
	redo      = "make it again with `reins sessions export SESSION --format json`"
)

// An Export is as much of an exported conversation as is believed. What it has
// no field for, such as permissions, cannot come in.
type Export struct {
	Session struct {
		ID       string `json:"id"`
		Name     string `json:"name"`
		Settings struct {
			Harness string `json:"harness"`
		} `json:"settings"`
	} `json:"session"`
	Messages []message `json:"messages"`
	Extras
	// Path is that of a subagent.
	Path      string   `json:"path"`
	Subagents []Export `json:"subagents"`
}

// Extras are what an export needs, beside its messages, to be imported whole.
type Extras struct {
	Version int     `json:"version,omitzero"`
	Events  []Aside `json:"events,omitzero"`
	// Files has the data of attachments and artifacts, by blob.
	Files map[string][]byte `json:"files,omitzero"`
}

// An Aside is an event that is no part of a message, after so many messages.
type Aside struct {
	After int         `json:"after"`
	Event event.Event `json:"event"`
}

// message mirrors reins.Message.
type message struct {
	Role        string             `json:"role"`
	Run         string             `json:"run"`
	Time        time.Time          `json:"time"`
	Source      event.Source       `json:"source"`
	Text        string             `json:"text"`
	Attachments []event.Attachment `json:"attachments"`
	Tool        *event.Tool        `json:"tool"`
	Failed      bool               `json:"failed"`
}

// ReadExport returns the export in r, once it has found all of it sound.
func ReadExport(r io.Reader) (*Export, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxExport+1))
	switch text = bytes.TrimSpace(text); {
	case err != nil:
		return nil, err
	case len(text) > maxExport:
		return nil, fmt.Errorf("the export is over the limit of %d GiB", maxExport>>30)
	case len(text) == 0:
		return nil, errors.New("the export is empty; " + redo)
	case text[0] == '#':
		return nil, errors.New("this is Markdown, and only JSON can be imported; " + redo)
	case text[0] != '{':
		return nil, errors.New("this is not the JSON export of a session; " + redo)
	case !utf8.Valid(text) && text[len(text)-1] == '}': // or else it may be cut within a character
		return nil, errors.New("the export is not in UTF-8, as it was written; convert it back, or " + redo)
	}

	// A newer one may not fit the rest.
	var head struct {
		Version  int      `json:"version"`
		Messages wire.Raw `json:"messages"`
	}
	err = wire.Unmarshal(text, &head)
	switch {
	case head.Version > Version:
		return nil, fmt.Errorf("the export is of version %d, and this Reins reads %d; upgrade it", head.Version, Version)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the export is cut short; copy it again")
	case head.Messages == nil && (err == nil || wire.Valid(firstLine(text))):
		return nil, errors.New("this is not the JSON export of a session, since it has no messages; " + redo)
	}
	var x Export
	if err == nil {
		err = wire.Unmarshal(text, &x)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		err = fmt.Errorf("%.200s has a value of the wrong kind", wrong.JSONPointer)
	}
	if err == nil {
		err = x.check(0)
	}
	if err != nil {
		return nil, fmt.Errorf("the export is damaged: %w; %s", err, redo)
	}
	return &x, nil
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return line
}

func (x *Export) check(depth int) error {
	const longestID = 200
	switch {
	case depth > maxDepth:
		return fmt.Errorf("its subagents are over %d deep", maxDepth)
	case x.Session.ID == "" || len(x.Session.ID) > longestID:
		return errors.New("a session in it has no id")
	}
	for i, m := range x.Messages {
		switch {
		case m.Run == "":
			return fmt.Errorf("message %d names no run", i+1)
		case m.Role != "user" && m.Role != "assistant" && m.Role != "tool":
			return fmt.Errorf("message %d has the unknown role %.40q", i+1, m.Role)
		case m.Role == "tool" && m.Tool == nil:
			return fmt.Errorf("message %d lacks its tool call", i+1)
		}
	}
	for i, a := range x.Events {
		if a.Event.Data == nil {
			return fmt.Errorf("event %d is empty", i+1)
		}
	}
	for i := range x.Subagents {
		if err := x.Subagents[i].check(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

// A pastRun is the messages and the other events of one run, in order.
type pastRun struct {
	id    string
	items []item
	// ending is nil if the export has none.
	ending *event.Event
	// begun is set if the export has its start, and so would have its end.
	begun bool
}

// An item is a message or else an event.
type item struct {
	message *message
	event   *event.Event
}

// runs sorts the conversation into them, and leaves out those that were no turn.
func (x *Export) runs() (turns []*pastRun) {
	var runs []*pastRun
	byID, spoken := map[string]*pastRun{}, map[string]bool{}
	of := func(id string) *pastRun {
		if byID[id] == nil {
			byID[id] = &pastRun{id: id}
			runs = append(runs, byID[id])
		}
		return byID[id]
	}
	asides := x.Events
	for i := 0; i <= len(x.Messages); i++ {
		for ; len(asides) > 0 && (asides[0].After <= i || i == len(x.Messages)); asides = asides[1:] {
			e := &asides[0].Event
			if r := of(e.Run); e.Ends() {
				r.ending = e
			} else {
				_, starts := e.Data.(event.RunStarted)
				r.items, r.begun = append(r.items, item{event: e}), r.begun || starts
			}
		}
		if i < len(x.Messages) {
			m := &x.Messages[i]
			r := of(m.Run)
			r.items, spoken[m.Run] = append(r.items, item{message: m}), true
		}
	}
	for _, r := range runs {
		if spoken[r.id] {
			turns = append(turns, r)
		}
	}
	return turns
}
