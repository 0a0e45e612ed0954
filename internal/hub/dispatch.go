package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/reins/reins/internal/phrase"
)

// A reach is what a call is really of, as far as that can be told.
type reach struct {
	name  string
	args  json.RawMessage
	entry *entry
}

// dispatch sees through a dispatcher, and checks the call. Its error tells the
// model how to put the call right.
func (d *Desk) dispatch(ctx context.Context, listed string, args json.RawMessage) (r reach, err error) {
	r = reach{name: listed, args: args}
	name := listed
	if listed == dispatcher || listed == readOnlyDispatcher {
		if name, args, err = unwrap(args); err != nil {
			return r, fmt.Errorf(`%w; send {"tool": NAME, "args": {…}}`, err)
		}
	}
	if r.entry = d.catalog().lookup(name); r.entry == nil {
		d.Toolbox.awaitMounts(ctx)
		if r.entry = d.catalog().lookup(name); r.entry == nil {
			return r, d.unknown(name)
		}
	}
	r.name, r.args = r.entry.Name, args
	if listed == readOnlyDispatcher && !r.entry.ReadOnly {
		return r, fmt.Errorf("%s is not known to be read-only; call it with %s", r.name, dispatcher)
	}
	if r.args, err = r.entry.fit(args); err != nil {
		return r, fmt.Errorf("the arguments do not fit: %w\nThe schema of %s: %s", err, r.name, r.entry.Schema)
	}
	return r, nil
}

func (d *Desk) unknown(name string) error {
	advice := "search with tool_find"
	if nearest := d.catalog().nearest(name); len(nearest) > 0 {
		advice = "the nearest are " + strings.Join(nearest, ", ")
	}
	return fmt.Errorf("there is no tool %q; %s%s", phrase.Clip(name, 100), advice, d.Toolbox.outages())
}

// unwrap reads a dispatcher's arguments in each of the forms that models write.
func unwrap(wrapped json.RawMessage) (name string, args json.RawMessage, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(unquote(wrapped), &fields); err != nil {
		return "", nil, errors.New("the arguments are not an object")
	}
	take := func(keys ...string) json.RawMessage {
		for _, key := range keys {
			if value := fields[key]; value != nil && string(value) != "null" {
				delete(fields, key)
				return value
			}
		}
		return nil
	}
	if json.Unmarshal(take("tool", "name"), &name) != nil || name == "" {
		return "", nil, errors.New("no tool is named")
	}
	if args = take("args", "arguments"); args != nil {
		return name, unquote(args), nil
	}
	args, err = json.Marshal(fields) // they were written beside the name
	return name, args, err
}

// unquote returns the JSON that a string holds, and any other value as it is.
func unquote(value json.RawMessage) json.RawMessage {
	var text string
	switch {
	case json.Unmarshal(value, &text) != nil:
	case strings.TrimSpace(text) == "":
		return json.RawMessage("{}")
	case json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return value
}

// fit checks arguments. If they are refused with a null that stands for "not
// given", it returns them without.
func (e *entry) fit(args json.RawMessage) (json.RawMessage, error) {
	var values map[string]any
	if json.Unmarshal(args, &values) != nil || values == nil {
		return args, errors.New("they are not a JSON object")
	}
	if e.schema() == nil || e.schema().Check(values) == nil {
		return args, nil
	}
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == nil })
	if err := e.schema().Check(values); err != nil {
		return args, err
	}
	// Raw values keep the digits of large numbers.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(args, &fields); err != nil {
		return args, err
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return json.Marshal(fields)
}
