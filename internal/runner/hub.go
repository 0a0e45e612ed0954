package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/tool"
)

// offerHub gives the link's harness an endpoint, if its driver takes one.
func (j *Job) offerHub(scope *driver.Scope, l *link) error {
	client, ok := l.conn.(driver.HubClient)
	if !ok {
		return nil
	}
	var reserved []string
	if reserver, ok := client.(driver.NameReserver); ok {
		reserved = reserver.ReservedNames()
	}
	endpoint, access, err := j.Commons.Hub.Open(reserved)
	if err != nil {
		return err
	}
	scope.Defer(endpoint.Close)
	l.endpoint, access.KeepNative, access.Replaces = endpoint, j.order.NativeTools, j.replaced()
	client.UseHub(access)
	return nil
}

// replaced names the harness's own MCP servers that the hub has mounted, or whose
// name it has given to another.
func (j *Job) replaced() (names []string) {
	mounted := j.tree.servers
	if len(mounted) == 0 {
		return nil
	}
	own, _ := j.harness.MCPServers() // the harness will complain of its own config
	for _, server := range own {
		same := func(name string) bool { return mount.Same(name, mounted[name], server) }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(mounted)), same) {
			if _, overridden := mounted[server.Name]; !overridden || j.order.NoUserConfig {
				continue
			}
			j.notice("mcp", "%s's own MCP server %q is off, as Reins has another of that name. Rename one to have both.",
				j.harness.Name, server.Name)
		}
		names = append(names, server.Name)
	}
	return names
}

// hubTerms returns how the link's harness uses the hub.
func (l *link) hubTerms() driver.HubTerms {
	if client, ok := l.conn.(driver.HubClient); ok {
		return client.HubTerms()
	}
	return driver.HubTerms{Unreachable: true}
}

// openDesk has the hub take this run's calls from the link, if any can come.
// Background work that an earlier harness began goes on.
func (j *Job) openDesk(l *link) {
	terms := l.hubTerms()
	if terms.Unreachable {
		if len(j.Commons.Tools)+len(j.tree.servers) > 0 && !l.missesHub {
			j.notice("hub", "%s cannot reach the hub here, so it runs without Reins's tools, skills and MCP servers.", j.harness.Name)
		}
		l.missesHub = true
		j.closeDesk()
		return
	}
	if j.desk == nil {
		j.desk = &hub.Desk{
			Session: j.Session, Run: j.ID, Dir: j.Dir, Host: host{j}, Toolbox: j.tree.toolbox, Planning: j.order.Mode == planMode,
			Admits: j.admits(),
		}
		j.desk.Open(j.gate.run)
	}
	j.desk = j.desk.On(terms)
	l.endpoint.Staff(j.desk)
}

// checkReached tells the person of a harness that took a turn without ever
// calling on the hub. Not every protocol reports that.
func (j *Job) checkReached(l *link) {
	if j.desk != nil && !l.endpoint.Reached() && !l.missesHub {
		l.missesHub = true
		j.notice("hub", "%s did not connect to the hub, so it ran without Reins's tools, skills and MCP servers. Check its MCP and proxy settings.",
			j.harness.Name)
	}
}

// settleDesk ends the calls that a harness was waiting for, but not its background work.
func (j *Job) settleDesk() {
	if j.desk == nil {
		return
	}
	ctx, cancel := context.WithTimeout(j.patience, 2*j.Limits.Grace)
	defer cancel()
	if err := j.desk.Settle(ctx); err != nil {
		j.Logger.Warn("a tool's handler outlived its harness", "run", j.ID)
	}
}

// closeDesk ends the calls and subagents still going.
func (j *Job) closeDesk() {
	if j.desk == nil {
		return
	}
	// A subagent has a grace of its own to stop in.
	ctx, cancel := context.WithTimeout(context.Background(), 2*j.Limits.Grace)
	defer cancel()
	if err := j.desk.Close(ctx); err != nil {
		j.Logger.Error("a tool's handler outlived its run", "run", j.ID)
	}
	j.desk = nil
}

// offer returns what the hub has for the link, and tells the person what is amiss.
func (j *Job) offer(ctx context.Context, l *link) hub.Offer {
	j.tree.toolbox.Settle(ctx)
	offer := j.tree.toolbox.Offer(l.hubTerms().NoReader, j.admits())
	offer.Experts = j.experts()
	return offer
}

// prime returns the text that introduces the hub to a native session, and its digest.
func (j *Job) prime(ctx context.Context, l *link) (primer string, digest map[string]string) {
	offer := j.offer(ctx, l)
	for _, p := range offer.Skipped {
		j.notice("skill", "A skill is left out. %s: %s", p.Path, p.Text)
	}
	digest, _ = offer.Since(nil)
	return offer.Primer(), digest
}

// hubNews returns the block, if any, that brings a native session up to date
// with the hub, and the digest that it will then have.
func (j *Job) hubNews(ctx context.Context, l *link, known map[string]string) (block string, digest map[string]string) {
	if j.desk == nil {
		return "", known
	}
	if known == nil {
		block, digest = j.prime(ctx, l)
		block = handover.Fence("tools", block)
	} else if digest, block = j.offer(ctx, l).Since(known); block != "" {
		block = handover.Fence("note", block)
	}
	for _, trouble := range j.tree.toolbox.Troubles() {
		j.notice("mcp", "%s", trouble)
	}
	return block, digest
}

// host is a job as its desk sees it.
type host struct{ *Job }

func (h host) Record(data event.Data) bool {
	h.spoke.Store(true)
	h.stirred.Store(true)
	h.keepBudget()
	return h.out.Record(data)
}

func (h host) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	return h.gate.authorize(ctx, a)
}

func (h host) Ask(ctx context.Context, r event.RequestOpened) event.RequestResolved {
	return h.gate.ask(ctx, r)
}

func (h host) Keep(call string, f tool.File) tool.File {
	kept := h.keep(call, f.Name, f.MediaType, f.Data)
	return tool.File{Name: kept.Name, MediaType: kept.MediaType, Data: f.Data}
}

func (h host) Turns(ctx context.Context) ([]func() (string, error), error) {
	runs, err := h.Store.Turns(ctx, h.Session, store.Binding{})
	turns := make([]func() (string, error), len(runs))
	for i, run := range runs {
		span := run.Range()
		span.Settled = true
		turns[i] = func() (string, error) {
			return handover.Transcript(h.expanded(ctx, h.Store.Events(ctx, h.Session, span), true))
		}
	}
	return turns, err
}
