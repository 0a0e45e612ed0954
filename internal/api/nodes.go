package api

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/cluster"
)

const nodePath = "/v1/nodes/{name}"

func (s *Server) nodeRoutes() {
	g := group{s, "nodes"}
	answer(g, route{id: "listNodes", pattern: "GET /v1/nodes", summary: "List the nodes of the cluster by name; there are none without a database"},
		func(ctx context.Context, _ *struct{}) (rest.List[rest.Node], error) {
			nodes, err := cluster.List(ctx, s.Runtime)
			return whole(each(nodes, cluster.Node.Wire), err)
		})
	answer(g, route{id: "getNode", pattern: "GET " + nodePath, summary: "Describe a node"}, s.getNode)
	drain := func(drain bool) func(context.Context, *NodeRef) (rest.Node, error) {
		return func(ctx context.Context, in *NodeRef) (rest.Node, error) {
			n, err := cluster.Drain(ctx, s.Runtime, in.Name, drain)
			return n.Wire(), nodeProblem(err)
		}
	}
	answer(g, route{id: "drainNode", pattern: "POST " + nodePath + "/drain", summary: "Have a node finish its work, and take no more"}, drain(true))
	answer(g, route{id: "undrainNode", pattern: "POST " + nodePath + "/undrain", summary: "Have a node take work again"}, drain(false))
	act(g, route{id: "forgetNode", pattern: "DELETE " + nodePath, summary: "Take a node that is stopped or down off the list"},
		func(ctx context.Context, in *NodeRef) error {
			return nodeProblem(cluster.Forget(ctx, s.Runtime, in.Name))
		})
}

// A NodeRef is the part of an input that names a node.
type NodeRef struct {
	Name string `path:"name"`
}

func (s *Server) getNode(ctx context.Context, in *struct {
	NodeRef
	Wait float64 `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for a draining node to finish its work."`
}) (rest.Node, error) {
	n, err := cluster.Find(ctx, s.Runtime, in.Name)
	if err == nil && n.State() == cluster.Draining {
		s.linger(ctx, in.Wait, func(ctx context.Context) { n, _ = cluster.AwaitDrained(ctx, s.Runtime, n) })
	}
	return n.Wire(), nodeProblem(err)
}

func nodeProblem(err error) error {
	switch {
	case errors.Is(err, cluster.ErrNoCluster):
		return rest.Problemf(rest.NotFound, "this server is in no cluster, so there is no node to name; a cluster is several servers on one --database")
	case errors.Is(err, reins.ErrNotFound):
		return rest.Problemf(rest.NotFound, "%v", err)
	}
	return err
}

// nodeName is empty where there is no cluster.
func (s *Server) nodeName() string {
	if s.Node == nil {
		return ""
	}
	return s.Node.Self().Name
}

// health tells a load balancer whether to send requests here.
func (s *Server) health(context.Context, *struct{}) (rest.Health, error) {
	if s.Node != nil {
		if state := s.Node.Self().State(); state != cluster.Up {
			return rest.Health{}, rest.Problemf(rest.Unavailable, "this node is %s; use another", state)
		}
	}
	return rest.Health{Status: "ok"}, nil
}

// writeNodes writes the metrics of a cluster.
func (s *Server) writeNodes(ctx context.Context, w io.Writer) error {
	if s.Node == nil {
		return nil
	}
	nodes, err := cluster.List(ctx, s.Runtime)
	family(w, "reins_node_state", "gauge", "1 for the state that each node of the cluster is in.")
	for _, n := range nodes {
		for _, state := range cluster.States() {
			fmt.Fprintf(w, "reins_node_state{node=%q,state=%q} %d\n", n.Name, state, map[bool]int{true: 1}[n.State() == state])
		}
	}
	family(w, "reins_node_load", "gauge", "Sessions and flows that have a run on each node.")
	for _, n := range nodes {
		fmt.Fprintf(w, "reins_node_load{node=%q} %d\n", n.Name, n.Load)
	}
	family(w, "reins_node_capacity", "gauge", "Flows and scheduled prompts that each node takes at once.")
	for _, n := range nodes {
		fmt.Fprintf(w, "reins_node_capacity{node=%q} %d\n", n.Name, n.Capacity)
	}
	family(w, "reins_forwarded_requests_total", "counter", "Requests that this node has passed to another.")
	fmt.Fprintln(w, "reins_forwarded_requests_total", s.meters.forwarded.Load())
	family(w, "reins_forwarding_failures_total", "counter", "Those of them that got no answer.")
	fmt.Fprintln(w, "reins_forwarding_failures_total", s.meters.unreached.Load())
	return err
}
