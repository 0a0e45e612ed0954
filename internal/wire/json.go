// Package wire carries JSON lines and JSON-RPC to and from a harness.
package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Harnesses pass on whatever tools print, and Node peers split lines at U+2028.
var lenient = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.EscapeForJS(true),
)

// Raw is JSON left undecoded.
type Raw = jsontext.Value

// Marshal encodes v on one line. Bad UTF-8 becomes U+FFFD.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, lenient, json.Deterministic(true)) }

// Unmarshal decodes b into v. Keys match by exact case, so fields need tags.
func Unmarshal(b []byte, v any) error { return json.Unmarshal(b, v, lenient) }

// Valid reports whether b is JSON.
func Valid(b []byte) bool { return jsontext.Value(b).IsValid(lenient) }
