package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/skill"
	"github.com/reins/reins/tool"
)

// headStart is how long a prompt waits for MCP servers that have just been
// started. A slower one is announced with a later prompt.
const headStart = 5 * time.Second

// A Toolbox is what a session and its subagents can use, on whichever harness.
// It is safe for concurrent use.
type Toolbox struct {
	tools   []tool.Tool
	mounts  map[string]*mount.Server
	skills  func() ([]skill.Skill, []skill.Problem)
	started time.Time

	mu sync.Mutex
	// catalogs, with and without the file tools, were built from listings.
	catalogs map[bool]*catalog
	listings map[string]*mount.Listing
	reported map[string]bool
}

// NewToolbox returns a toolbox that owns the mounts, which are given by name.
func NewToolbox(tools []tool.Tool, mounts map[string]*mount.Server, skills func() ([]skill.Skill, []skill.Problem)) *Toolbox {
	return &Toolbox{
		tools: tools, mounts: mounts, skills: skills, started: time.Now(),
		catalogs: map[bool]*catalog{}, reported: map[string]bool{},
	}
}

// Close stops the mounted servers.
func (t *Toolbox) Close(ctx context.Context) error {
	errs := make([]error, len(t.mounts))
	var closing sync.WaitGroup
	for i, name := range t.mountNames() {
		closing.Go(func() { errs[i] = t.mounts[name].Close(ctx) })
	}
	closing.Wait()
	return errors.Join(errs...)
}

func (t *Toolbox) mountNames() []string { return slices.Sorted(maps.Keys(t.mounts)) }

// Settle gives the servers their head start.
func (t *Toolbox) Settle(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, t.started.Add(headStart))
	defer cancel()
	t.awaitMounts(ctx)
}

func (t *Toolbox) awaitMounts(ctx context.Context) {
	for _, m := range t.mounts {
		select {
		case <-m.Ready():
		case <-ctx.Done():
		}
	}
}

// Troubles returns what the person has not yet been told of dead servers, and
// gives those another try.
func (t *Toolbox) Troubles() (news []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range t.mountNames() {
		listing := t.mounts[name].Listing()
		if listing == nil || listing.Err == nil {
			continue
		}
		if text := fmt.Sprintf("The MCP server %q is not available: %v", name, listing.Err); !t.reported[text] {
			t.reported[text], news = true, append(news, text)
		} else {
			t.mounts[name].Retry()
		}
	}
	return news
}

// outages tells the model which servers are down, to end a sentence with.
func (t *Toolbox) outages() (text string) {
	for _, name := range t.mountNames() {
		if listing := t.mounts[name].Listing(); listing != nil && listing.Err != nil {
			text += fmt.Sprintf("\n(The server %q is down, so its tools are missing.)", name)
		}
	}
	return text
}

func (t *Toolbox) catalog(withReader bool) *catalog {
	listings := map[string]*mount.Listing{}
	for name, m := range t.mounts {
		listings[name] = m.Listing()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !maps.Equal(listings, t.listings) {
		t.listings = listings
		clear(t.catalogs)
	}
	if t.catalogs[withReader] == nil {
		t.catalogs[withReader] = newCatalog(t.entries(withReader))
	}
	return t.catalogs[withReader]
}

func (t *Toolbox) entries(withReader bool) []*entry {
	entries := slices.DeleteFunc(slices.Clone(builtins()), func(e *entry) bool { return e.standsIn && !withReader })
	for _, own := range t.tools {
		entries = append(entries, newEntry(own))
	}
	for _, name := range t.mountNames() {
		if listing := t.listings[name]; listing != nil {
			for _, foreign := range listing.Tools {
				e := newEntry(foreign)
				e.group, e.advice = name, listing.Instructions
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// starting reports whether group is a server that has yet to list its tools.
func (t *Toolbox) starting(group string) bool {
	return t.mounts[group] != nil && t.mounts[group].Listing() == nil
}

// offeredSkills leaves out the skills that only a person may invoke.
func (t *Toolbox) offeredSkills() ([]skill.Skill, []skill.Problem) {
	skills, problems := t.skills()
	return slices.DeleteFunc(slices.Clone(skills), func(s skill.Skill) bool { return s.Hidden }), problems
}
