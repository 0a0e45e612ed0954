package testbed

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// A Message is a line that a fake has read, usually of JSON.
type Message []byte

func (m Message) String() string { return string(m) }

// Decode unmarshals the message into v.
func (m Message) Decode(v any) error { return json.Unmarshal(m, v) }

// Kind names a message in any of the protocols: it is the method of a JSON-RPC
// call, the subtype of a control request, or else the type.
func (m Message) Kind() string {
	return cmp.Or(m.Text("method"), m.Text("request.subtype"), m.Text("type"))
}

// Get returns the JSON at a path such as "params.prompt.0.text", or nil.
func (m Message) Get(path string) json.RawMessage {
	value := json.RawMessage(m)
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		index, err := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &object) == nil:
			value = object[step]
		case err == nil && json.Unmarshal(value, &array) == nil && index >= 0 && index < len(array):
			value = array[index]
		default:
			return nil
		}
	}
	return value
}

// Text returns the string at a path, or the JSON of any other value there.
func (m Message) Text(path string) string {
	value := m.Get(path)
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// encode takes a string to be JSON already.
func encode(v any) json.RawMessage {
	switch v := v.(type) {
	case string:
		return json.RawMessage(v)
	case Message:
		return json.RawMessage(v)
	}
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}
