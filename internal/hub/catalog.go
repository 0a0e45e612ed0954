package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/internal/search"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/tool"
)

// An entry is a tool in a catalog.
type entry struct {
	tool.Tool
	do func(context.Context, *call) (tool.Result, error)
	// schema is nil if a foreign one cannot be used, and its server must judge.
	schema func() *shape.Schema
	// group is its heading in the index, and advice what its server says of all its tools.
	group, advice string

	// inert is set if it acts only within Reins, and so needs no approval.
	inert bool
	// waits is set if it waits for other work, which has kept its own files. It
	// stays within the harness's patience by itself.
	waits bool
	// standsIn is set if it is only for a harness that cannot read files.
	standsIn bool
	// reads, unless it is nil, returns the file or folder that a call reads.
	reads func(*call) string
}

func newEntry(t tool.Tool) *entry {
	area, _, _ := strings.Cut(t.Name, "_")
	return &entry{
		Tool: t, group: area,
		do: func(ctx context.Context, c *call) (tool.Result, error) {
			return t.Handler(ctx, tool.Call{ID: c.ID, Session: c.Session, Run: c.Run, Dir: c.Dir, Args: c.Args})
		},
		schema: sync.OnceValue(func() *shape.Schema {
			schema, _ := shape.Compile(t.Schema)
			return schema
		}),
	}
}

// A catalog is the tools that can be called at one moment. It never changes.
type catalog struct {
	byName map[string]*entry
	// unlisted are the tools behind tool_find.
	unlisted []*entry
	index    func() *search.Index
}

// newCatalog renames an entry whose name an earlier one has.
func newCatalog(entries []*entry) *catalog {
	c := &catalog{byName: map[string]*entry{}}
	for _, e := range entries {
		for c.byName[e.Name] != nil || e.Name == dispatcher || e.Name == readOnlyDispatcher {
			e.Name += "_mcp"
		}
		c.byName[e.Name] = e
		if !slices.Contains(coreNames(), e.Name) {
			c.unlisted = append(c.unlisted, e)
		}
	}
	c.index = sync.OnceValue(func() *search.Index {
		docs := make([]search.Doc, len(c.unlisted))
		for i, e := range c.unlisted {
			docs[i] = search.Doc{Name: e.Name, Description: e.Description, Schema: e.Schema}
		}
		return search.New(docs)
	})
	return c
}

func (c *catalog) find(query string, n int) (found []*entry) {
	for _, i := range c.index().Find(query, n) {
		found = append(found, c.unlisted[i])
	}
	return found
}

// lookup returns the tool that a model means by name, or nil. It forgives other
// separators, letter case and the prefixes that harnesses add, and nothing that
// could make one tool of another.
func (c *catalog) lookup(name string) *entry {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for ; len(words) > 0; words = words[1:] {
		if e := cmp.Or(c.byName[name], c.byName[strings.Join(words, "_")]); e != nil {
			return e
		}
		if !slices.Contains([]string{"mcp", Name, "hub", "functions", "tools", "default", "api"}, words[0]) {
			break
		}
	}
	return nil
}

// nearest returns the names most like one that is unknown, in spelling and in sense.
func (c *catalog) nearest(name string) []string {
	name = strings.ToLower(phrase.Clip(name, 100))
	distance := map[string]int{}
	var names []string
	for known := range c.byName {
		if distance[known] = levenshtein.ComputeDistance(name, known); distance[known] <= len(known)/3 {
			names = append(names, known)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(distance[a]-distance[b], strings.Compare(a, b)) })
	names = names[:min(len(names), 2)]
	for _, e := range c.find(name, 3) {
		if !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}
	return names
}

// only returns the hub's own tools and those that admits takes, or all if it is nil.
func (c *catalog) only(admits func(name string) bool) *catalog {
	if admits == nil {
		return c
	}
	var kept []*entry
	for _, name := range coreNames() {
		if e := c.byName[name]; e != nil {
			kept = append(kept, e)
		}
	}
	for _, e := range c.unlisted {
		if Reserved(e.Name) || admits(e.Name) {
			kept = append(kept, e)
		}
	}
	return newCatalog(kept)
}
