package compat

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/reins/reins/internal/testbed/promise"
)

// A schema is as much of a JSON Schema as ours use.
type schema struct {
	Ref                 string `json:"$ref"`
	Type                any
	Enum                []any
	Default             any
	Required            []string
	Properties          map[string]*schema
	Definitions         map[string]*schema
	Items               *schema
	Others              *schema `json:"additionalProperties"`
	OneOf, AnyOf, AllOf []*schema
}

// UnmarshalJSON takes true and false, which are schemas too, as saying nothing.
func (s *schema) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return nil
	}
	type plain schema
	return json.Unmarshal(text, (*plain)(s))
}

// A side gathers the promises about what users write, or about what they read.
type side struct {
	promise.Set
	// written is set for what users write, where they must supply what is required.
	written bool
	named   map[string]*schema
}

func (d side) describe(at string, s *schema) {
	if s == nil {
		return
	}
	if s.Ref != "" {
		name := path.Base(s.Ref)
		d.Add("%s is %s", at, name)
		if _, known := d.Set[d.line(name)]; !known {
			d.Add("%s", d.line(name))
			d.describe(name, d.named[name])
		}
		return
	}
	kinds, many := s.Type.([]any)
	if !many && s.Type != nil {
		kinds = []any{s.Type}
	}
	for _, kind := range kinds {
		d.Add("%s is %s", at, kind)
	}
	for _, value := range s.Enum {
		d.Add("%s may be %q", at, fmt.Sprint(value))
	}
	if s.Default != nil {
		d.Add("%s defaults to %v", at, s.Default)
	}
	for _, member := range slices.Concat(s.OneOf, s.AnyOf, s.AllOf) {
		d.describe(at, member)
	}
	d.describe(at+"[]", s.Items)
	d.describe(at+".*", s.Others)
	if _, known := d.Set[d.line(at)]; !known && len(s.Properties) > 0 {
		d.Add("%s", d.line(at))
	}
	for name, field := range s.Properties {
		d.field(d.line(at), at+"."+name, slices.Contains(s.Required, name), field)
	}
}

// line returns the promise that there is such a thing on this side.
func (d side) line(at string) string {
	if d.written {
		return at + " is taken"
	}
	return at + " is given"
}

// field describes a part of the line owner.
func (d side) field(owner, at string, required bool, s *schema) {
	var demanding string
	switch {
	case d.written && required:
		demanding = owner
	case d.written:
		d.Add("%s may be left out", at)
	case required:
		d.Add("%s is always there", at)
	}
	d.Demand(demanding, "%s", d.line(at))
	d.describe(at, s)
}
