package compat

import (
	"encoding/json"
	"io/fs"
	"path"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/promise"
)

func TestPromisesOfEvents(t *testing.T) {
	t.Parallel()
	var payloads []event.Data
	schemas := parseOpenAPI(must(fs.ReadFile(repository, description))).Components.Schemas
	for _, member := range schemas["Event"].OneOf {
		payloads = append(payloads, must(event.Decode(schemas[path.Base(member.Ref)].Properties["type"].Enum[0].(string))))
	}
	vocabulary(payloads...).Keep(t, "testdata/events.txt")
}

// muteNotice is a notice that has lost its text.
type muteNotice struct {
	Topic string `json:"topic,omitzero"`
}

func (muteNotice) Type() string { return "notice" }

func TestBreaksOfEventsAreCaught(t *testing.T) {
	released := vocabulary(event.Notice{}, event.Progress{})
	promise.WantBreak(t, released, vocabulary(event.Notice{}), "gone: progress")
	promise.WantBreak(t, released, vocabulary(muteNotice{}, event.Progress{}), "gone: notice.text")
	promise.WantBreak(t, released, vocabulary(event.Notice{}, event.Progress{}, event.Native{}), "")
}

// vocabulary describes events as they are stored and printed.
func vocabulary(payloads ...event.Data) promise.Set {
	set := promise.Set{}
	full := event.Event{
		Source: event.Source{Harness: "h", Model: "m"}, Parent: event.Parent{Session: "s", Run: "r", Path: "p"},
		Data: event.Progress{}, Blob: "b",
	}
	for at, value := range flatten(must(json.Marshal(full))) {
		set.Add("envelope%s %T", at, value)
	}
	for _, data := range payloads {
		describeJSON(set, data.Type(), reflect.TypeOf(data))
	}
	return set
}

func describeJSON(set promise.Set, at string, t reflect.Type) {
	switch {
	case t == reflect.TypeFor[time.Time]():
		set.Add("%s time", at)
	case t == reflect.TypeFor[json.RawMessage]():
		set.Add("%s any", at)
	case t.Kind() == reflect.Pointer:
		describeJSON(set, at, t.Elem())
	case t.Kind() == reflect.Slice:
		describeJSON(set, at+"[]", t.Elem())
	case t.Kind() == reflect.Struct:
		for _, f := range reflect.VisibleFields(t) {
			if f.Anonymous || !f.IsExported() {
				continue
			}
			key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
			if describeJSON(set, at+"."+key, f.Type); options == "" {
				set.Add("%s.%s is always there", at, key)
			}
		}
	default:
		set.Add("%s %s", at, t.Kind())
	}
}
