//go:build postgres && unix

package place_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/internal/testbed/fleet"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type object = map[string]any

// A rig is a fleet, with the ways to run flows on it.
type rig struct {
	*fleet.Fleet
	t testing.TB
}

// newRig takes the names and texts of the workspace's flows.
func newRig(t testing.TB, flows ...string) rig {
	r := rig{fleet.New(t), t}
	for i := 0; i < len(flows); i += 2 {
		r.WriteFile(".reins/flows/"+flows[i]+".yaml", flows[i+1])
	}
	return r
}

var must = expect.NoError

// add starts a node that logs only what is wrong.
func (r rig) add(name string, capacity int, args ...string) *fleet.Node {
	r.t.Helper()
	return r.Add(name, append(args, "--capacity", strconv.Itoa(capacity), "--log-level", "warn")...)
}

// start starts a flow in the workspace, with trust. More are the body's other fields and their values.
func (r rig) start(via *fleet.Node, name string, more ...any) string {
	r.t.Helper()
	body := object{"flow": name, "dir": r.Dir, "trust": true}
	for i := 0; i < len(more); i += 2 {
		body[more[i].(string)] = more[i+1]
	}
	return fleet.Call[flow.State](via, "POST /v1/flow-runs", body).ID
}

// startMany starts flows several at a time, so that they come faster than they are run.
func (r rig) startMany(via *fleet.Node, flows int, name string, inputs func(i int) object) []string {
	r.t.Helper()
	ids, errs, slots := make([]string, max(flows, 0)), make([]error, max(flows, 0)), make(chan struct{}, 16)
	var starting sync.WaitGroup
	for i := range flows {
		slots <- struct{}{}
		starting.Go(func() {
			defer func() { <-slots }()
			response, err := via.Send(r.t.Context(), fleet.Token, "POST /v1/flow-runs", object{"flow": name, "dir": r.Dir, "trust": true, "inputs": inputs(i)})
			if errs[i] = err; err != nil {
				return
			}
			defer response.Body.Close()
			var state flow.State
			if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusCreated || json.Unmarshal(body, &state) != nil {
				errs[i] = fmt.Errorf("starting a flow: got status %d: %s", response.StatusCode, body)
			}
			ids[i] = state.ID
		})
	}
	starting.Wait()
	must(r.t, errors.Join(errs...))
	return ids
}

func get(via *fleet.Node, id string) flow.State {
	return fleet.Call[flow.State](via, "GET /v1/flow-runs/"+id, nil)
}

// await returns a flow once it has that status, and that reason or node among its own.
func (r rig) await(via *fleet.Node, id string, status flow.Status, detail string) (state flow.State) {
	r.t.Helper()
	testbed.Await(r.t, fmt.Sprintf("flow %s to be %s %s", id, status, detail), func() bool {
		if state = get(via, id); state.Status == flow.Failed && status != flow.Failed {
			r.t.Fatalf("flow %s failed on %s: %s", id, state.Node, state.Error)
		}
		return state.Status == status && strings.Contains(state.Reason+state.Node, detail)
	})
	return state
}

// answer settles the request that a flow waits for.
func (r rig) answer(via *fleet.Node, state flow.State, reply rest.Reply) {
	r.t.Helper()
	for _, step := range state.Steps {
		if step.Request != "" {
			via.Try("POST /v1/sessions/"+state.ID+"/requests/"+step.Request, reply) // it may have been withdrawn
		}
	}
}

// approve accepts a flow's requests until it has ended. It asks again whenever it changes node.
func (r rig) approve(via *fleet.Node, id string) {
	r.t.Helper()
	testbed.Await(r.t, "flow "+id+" to end", func() bool {
		state := get(via, id)
		r.answer(via, state, rest.Reply{Decision: event.Accept})
		return !state.Status.Going()
	})
}

// query gives each row to scan, on a connection of its own, as the database may have been restarted.
func (r rig) query(scan func(pgx.Rows) error, sql string, args ...any) {
	r.t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, r.Database)
	must(r.t, err)
	defer conn.Close(ctx)
	rows, err := conn.Query(ctx, sql, args...)
	must(r.t, err)
	defer rows.Close()
	for rows.Next() {
		must(r.t, scan(rows))
	}
	must(r.t, rows.Err())
}

// count returns the number of rows in what follows FROM.
func (r rig) count(from string, args ...any) (n int) {
	r.t.Helper()
	r.query(func(rows pgx.Rows) error { return rows.Scan(&n) }, "SELECT COUNT(*) FROM "+from, args...)
	return n
}
