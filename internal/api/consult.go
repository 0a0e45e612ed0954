package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"sync"

	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/wire"
)

// consult gets something of another node, in the name of the caller.
func consult[T any](ctx context.Context, s *Server, n cluster.Node, path string) (value T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, path, nil)
	if err == nil {
		err = s.address(r, n)
	}
	if err != nil {
		return value, err
	}
	answer, err := s.peers.RoundTrip(r)
	if err != nil {
		return value, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("node %s answered %s", n.Name, answer.Status)
	}
	return value, cmp.Or(err, wire.Unmarshal(body, &value))
}

// consultAll asks one live node of each other home, all at once. It yields the answers
// as they come, and passes over the nodes that give none.
func consultAll[T any](ctx context.Context, s *Server, path string) (iter.Seq2[cluster.Node, T], error) {
	nodes, err := cluster.Roster(ctx, s.Runtime)
	return func(yield func(cluster.Node, T) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		type reply struct {
			from  cluster.Node
			value T
		}
		replies := make(chan reply, len(nodes))
		var asking sync.WaitGroup
		var homes []string
		for _, n := range nodes {
			if n.Alive && n.Home != s.Node.Self().Home && !slices.Contains(homes, n.Home) {
				homes = append(homes, n.Home)
				asking.Go(func() {
					if value, err := consult[T](ctx, s, n, path); err == nil {
						replies <- reply{n, value}
					}
				})
			}
		}
		go func() { asking.Wait(); close(replies) }()
		for r := range replies {
			if !yield(r.from, r.value) {
				return
			}
		}
	}, err
}
