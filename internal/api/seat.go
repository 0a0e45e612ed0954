package api

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/store"
)

// A seat says which node of a cluster answers a route, if the request names none.
type seat struct {
	// find is nil for the node that took the request.
	find func(*Server, context.Context, wish) (cluster.Node, error)
	// work is set for what a draining node does not begin.
	work bool
	// inBody is set if the body names the node, and not the query.
	inBody bool
}

// A wish is what a request says of its place.
type wish struct {
	// ID is that in its path.
	ID      string `json:"-"`
	Node    string `json:"node"`
	Dir     string `json:"dir"`
	Harness string `json:"harness"`
}

// seatOf returns that of an operation. One that has none is answered from the database, by any node.
func seatOf(operation string) (_ seat, ok bool) {
	switch operation {
	case "getServer", "getMetrics", "listQuotas",
		"listHarnesses", "getHarness", "listModels", "listFeatures", "getFeatures", "probeHarness", "installHarness",
		"listNativeSessions", "getNativeHistory", "listImportable", "importSession",
		"listFolders", "findFiles", "listSkills", "listExperts", "getTrust", "trustProject", "distrustProject",
		"listFlows", "startFlow", "createSchedule":
		return seat{}, true
	case "createSession":
		return seat{find: (*Server).forNewWork, work: true, inBody: true}, true
	case "startComparison":
		return seat{find: (*Server).forNewWork, work: true}, true
	case "createRun":
		return seat{find: (*Server).forRun, work: true, inBody: true}, true
	case "compactSession", "warmSession":
		return seat{find: (*Server).forRun, work: true}, true
	case "steerRun", "renewTether", "cutTether":
		return seat{find: (*Server).forSteer}, true
	case "diffSession", "undoSession", "getNativeCommand":
		return seat{find: (*Server).onlyAtHome}, true
	case "updateSession", "forkSession", "deleteSession", "diffWorktree", "mergeWorktree", "discardWorktree":
		return seat{find: (*Server).bestAtHome}, true
	case "getComparison", "getAttemptDiff", "cancelComparison", "applyComparison", "discardComparison":
		return seat{find: (*Server).withComparison}, true
	}
	return seat{}, false
}

// choose returns the node that is to answer.
func (s *Server) choose(ctx context.Context, at seat, w wish) (cluster.Node, error) {
	self := s.Node.Self()
	if w.Node == self.Name || w.Node == "" && at.find == nil {
		return self, nil
	}
	if w.Node == "" {
		n, err := at.find(s, ctx, w)
		if errors.Is(err, reins.ErrNotFound) { // the route has its own words for that
			return self, nil
		}
		return n, err
	}
	nodes, err := cluster.Roster(ctx, s.Runtime)
	if err != nil {
		return self, err
	}
	n, err := cluster.Pick(nodes, w.Node)
	if err == nil && (!n.Alive || at.work && n.Draining) {
		return n, rest.Problemf(rest.Unavailable, "node %s is %s; name another, or none", n.Name, n.State())
	}
	return n, nodeProblem(err)
}

// A trail is a session, with the nodes that it may lead to.
type trail struct {
	session store.Session
	self    cluster.Node
	nodes   []cluster.Node
	// home has the nodes of the session's home, the one that has it warm or else this one first.
	home []cluster.Node
}

// follow leaves out the other nodes if the session is idle here, as it mostly is.
func (s *Server) follow(ctx context.Context, ref string) (t trail, err error) {
	t.self = s.Node.Self()
	if t.session, err = backstage.Of(s.Runtime).Store.Session(ctx, ref); err != nil {
		return t, err
	}
	owner := t.session.Owner
	if t.self.Open() && !t.session.Busy && t.session.Home == t.self.Home && (owner == "" || owner == t.self.Process) {
		t.nodes = []cluster.Node{t.self}
	} else if t.nodes, err = cluster.Roster(ctx, s.Runtime); err != nil {
		return t, err
	}
	t.home = slices.DeleteFunc(slices.Clone(t.nodes), func(n cluster.Node) bool { return n.Home != t.session.Home })
	slices.SortStableFunc(t.home, func(a, b cluster.Node) int {
		return cmp.Or(before(a.Alive, b.Alive), before(a.Process == owner, b.Process == owner), before(a.Name == t.self.Name, b.Name == t.self.Name))
	})
	return t, nil
}

// before orders true first.
func before(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// submitter returns the live node that submitted the last of a session's runs, if one has not ended.
func (s *Server) submitter(ctx context.Context, t trail) ([]cluster.Node, error) {
	if !t.session.Busy {
		return nil, nil
	}
	queue, err := backstage.Of(s.Runtime).Store.Queue(ctx, t.session.ID)
	return slices.DeleteFunc(slices.Clone(t.nodes), func(n cluster.Node) bool {
		return len(queue) == 0 || !n.Alive || n.Process != queue[len(queue)-1].Client
	}), err
}

// forRun keeps a session on its node, which has its native sessions and its checkpoints.
func (s *Server) forRun(ctx context.Context, w wish) (cluster.Node, error) {
	t, err := s.follow(ctx, w.ID)
	if err != nil {
		return t.self, err
	}
	usual, err := s.submitter(ctx, t)
	if err != nil {
		return t.self, err
	}
	usual = append(usual, t.home...)
	for _, n := range usual {
		if n.Open() && (n.Scripted || s.Cast == nil) { // a scripted server spends no account
			return n, nil
		}
	}
	session, err := s.Runtime.Session(ctx, t.session.ID)
	if err != nil {
		return t.self, err
	}
	info, err := session.Info(ctx)
	if err != nil {
		return t.self, err
	}
	heir, found, err := s.heir(ctx, info.Dir, cmp.Or(w.Harness, info.Settings.Harness))
	if !found && err == nil && len(t.home) > 0 && !t.home[0].Open() {
		return t.self, rest.Problemf(rest.Unavailable, "the session's node %s is %s, and no node that is up has its folder %s; bring that node back, or put the folder on another",
			t.home[0].Name, t.home[0].State(), info.Dir)
	}
	return heir, err
}

// forSteer lets a draining node see to a run that it has, and to any that the message becomes.
func (s *Server) forSteer(ctx context.Context, w wish) (cluster.Node, error) {
	t, err := s.follow(ctx, w.ID)
	if err != nil {
		return t.self, err
	}
	if running, err := s.submitter(ctx, t); len(running) > 0 && err == nil {
		return running[0], nil
	}
	return s.forRun(ctx, w)
}

// forNewWork hands on only what a draining node is asked to begin.
func (s *Server) forNewWork(ctx context.Context, w wish) (cluster.Node, error) {
	self := s.Node.Self()
	if !self.Draining {
		return self, nil
	}
	heir, _, err := s.heir(ctx, w.Dir, w.Harness)
	return heir, err
}

// heir finds a node that takes work and has a folder, or else returns this one. Those with
// the harness ready come first, and among them this node, and then the least loaded.
func (s *Server) heir(ctx context.Context, dir, harness string) (_ cluster.Node, found bool, _ error) {
	self := s.Node.Self().Name
	nodes, err := cluster.List(ctx, s.Runtime)
	nodes = slices.DeleteFunc(nodes, func(n cluster.Node) bool { return !n.Open() || n.Scripted != (s.Cast != nil) })
	slices.SortStableFunc(nodes, func(a, b cluster.Node) int {
		return cmp.Or(before(slices.Contains(a.Harnesses, harness), slices.Contains(b.Harnesses, harness)),
			before(a.Name == self, b.Name == self), cmp.Compare(a.Load, b.Load))
	})
	for _, n := range nodes {
		var err error
		if n.Name == self {
			_, err = folder(dir)
		} else {
			_, err = consult[rest.Folder](ctx, s, n, "/v1/folders?path="+url.QueryEscape(dir))
		}
		if err == nil {
			return n, true, nil
		}
	}
	return s.Node.Self(), false, err
}

// onlyAtHome is for what needs a session's checkpoints or its native sessions.
func (s *Server) onlyAtHome(ctx context.Context, w wish) (cluster.Node, error) {
	switch t, err := s.follow(ctx, w.ID); {
	case err != nil, len(t.home) == 0, t.session.Home == t.self.Home:
		return t.self, err
	case !t.home[0].Alive:
		return t.self, rest.Problemf(rest.Unavailable, "only the session's node %s can do this, and it is %s; try again once it is back",
			t.home[0].Name, t.home[0].State())
	default:
		return t.home[0], nil
	}
}

// bestAtHome is for what needs a session's files or its harness, which other nodes may have too.
func (s *Server) bestAtHome(ctx context.Context, w wish) (cluster.Node, error) {
	t, err := s.follow(ctx, w.ID)
	if len(t.home) > 0 && t.home[0].Alive {
		return t.home[0], nil
	}
	return t.self, err
}

// withComparison asks around, as a comparison is kept in the home that ran it.
func (s *Server) withComparison(ctx context.Context, w wish) (cluster.Node, error) {
	if _, err := s.Arena.Get(w.ID); !errors.Is(err, reins.ErrNotFound) {
		return s.Node.Self(), nil
	}
	answers, err := consultAll[compare.Comparison](ctx, s, "/v1/comparisons/"+url.PathEscape(w.ID))
	for n := range answers {
		return n, nil
	}
	return s.Node.Self(), err
}
