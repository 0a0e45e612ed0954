package mount

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reins/reins/internal/search"
)

const (
	maxName = 40
	maxArea = 20
)

// names gives a server's tools names of ours. A name once given never passes to
// another tool, because rules and grants refer to it.
type names struct {
	area  string
	given map[string]string // by foreign name
	taken map[string]bool
}

func newNames(server string) names {
	area := snake(strings.ToLower(server)) // "GitHub" is one word
	if area == "" || area[0] < 'a' {
		area = strings.TrimSuffix("mcp_"+area, "_")
	}
	if len(area) > maxArea || !spellable(server) {
		area = mark(area, server, maxArea)
	}
	return names{area, map[string]string{}, map[string]bool{}}
}

// Pattern matches our names for the tools of a server.
func Pattern(server string) string { return newNames(server).area + "_*" }

// assign names those that have no name yet. Their order makes no difference.
func (n names) assign(foreign []string) {
	foreign = slices.Sorted(slices.Values(foreign))
	for _, name := range foreign {
		if name == snake(name) {
			n.of(name) // it has the best claim to its own spelling
		}
	}
	for _, name := range foreign {
		n.of(name)
	}
}

func (n names) of(foreign string) string {
	if name, ok := n.given[foreign]; ok {
		return name
	}
	rest := snake(foreign)
	name := strings.TrimSuffix(n.area+"_"+strings.TrimPrefix(rest, n.area+"_"), "_")
	if rest == "" || len(name) > maxName || !spellable(foreign) {
		name = mark(name, foreign, maxName)
	}
	name = n.free(name, foreign)
	n.given[foreign] = name
	return name
}

// free takes name or, if it is taken, a form of it that bears a mark of seed.
func (n names) free(name, seed string) string {
	for plain := name; n.taken[name]; seed += "'" {
		name = mark(plain, seed, maxName)
	}
	n.taken[name] = true
	return name
}

// mark ends name with a digest of seed, cutting it to fit the limit.
func mark(name, seed string, limit int) string {
	digest := fmt.Sprintf("_%.2x", sha256.Sum256([]byte(seed)))
	return strings.TrimRight(name[:min(len(name), limit-len(digest))], "_") + digest
}

// snake returns the ASCII words of a name, in lower case and joined by "_".
func snake(name string) string {
	return strings.Join(strings.FieldsFunc(strings.Join(search.Words(name), " "), func(r rune) bool {
		return r == ' ' || r > unicode.MaxASCII
	}), "_")
}

// spellable reports whether snake keeps every letter of a name.
func spellable(name string) bool {
	return snake(name) == strings.Join(search.Words(name), "_")
}
