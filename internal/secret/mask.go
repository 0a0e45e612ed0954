// Package secret keeps secrets out of messages and out of the store.
package secret

import (
	"maps"
	"slices"
	"strings"
)

// shortest spares values such as "1", which are part of any text.
const shortest = 4

// A Mask maps a value to what is shown in its place.
type Mask map[string]string

// In returns a mask for the variables whose names give them away.
func In(env []string) Mask {
	m := Mask{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		for _, sign := range []string{"KEY", "TOKEN", "SECRET", "PASSWORD"} {
			if strings.Contains(strings.ToUpper(name), sign) {
				m.AddVariable(name, value)
			}
		}
	}
	return m
}

// Add has a value shown as "[hidden]".
func (m Mask) Add(value string) { m.add(value, "[hidden]") }

// AddVariable has a value shown as "${NAME}".
func (m Mask) AddVariable(name, value string) { m.add(value, "${"+name+"}") }

func (m Mask) add(value, shown string) {
	if value = strings.TrimSpace(value); len(value) >= shortest {
		m[value] = max(m[value], shown) // the same in whatever order they come
	}
}

// Hide returns text without the values.
func (m Mask) Hide(text string) string {
	var pairs []string
	// The longest goes first, as one value may begin with another.
	for _, value := range slices.SortedFunc(maps.Keys(m), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, m[value])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
