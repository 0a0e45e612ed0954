package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// A job is one run of an agent's.
type job struct {
	agent *agent
	run   *reins.Run

	// The server's lock guards the rest. The report is empty until the run has ended.
	report string
	failed bool
	// asking counts the requests that the client's person has before them.
	asking int
	// stuck has the requests that wait for `reins answer`, until the model is told of them.
	stuck []string
}

// adopt follows a run of an agent that has a slot.
func (s *server) adopt(a *agent, run *reins.Run) *job {
	j := &job{agent: a, run: run}
	s.change(func() { a.latest, a.users, s.untold = j, a.users+1, append(s.untold, j) })
	s.following.Go(func() {
		denied := s.attend(j)
		result, err := run.Result(s.open)
		report := fmt.Sprintf("Subagent %s finished:\n%s", a.name, cmp.Or(string(result.Output), result.Text))
		if err != nil {
			report = fmt.Sprintf("Subagent %s failed: %v", a.name, err)
		}
		if len(denied) > 0 {
			report += "\n\nIt was refused these, so its work may be incomplete:\n- " + strings.Join(denied, "\n- ")
		}
		if result.Denied > 0 {
			report += "\nThe user can give `reins mcp` --allow rules, or --on-request wait."
		}
		report += fmt.Sprintf("\n\n(The user can see it all with `reins sessions show %s`.)", a.session.ID())
		s.vacate(a)
		s.change(func() { j.report, j.failed = report, err != nil })
	})
	return j
}

// attend sees to a job's requests until it ends, and describes those that were denied.
func (s *server) attend(j *job) (denied []string) {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(s.open)
	defer cancel()
	opened, withdraw := map[string]event.RequestOpened{}, map[string]context.CancelFunc{}
	for e, err := range j.run.Events(ctx) {
		if _, asks := e.Data.(event.RequestOpened); asks {
			e, err = j.agent.session.Expand(ctx, e)
		}
		if err != nil {
			_ = j.run.Cancel(ctx) // nobody would answer it; its result has the error
			break
		}
		switch d := e.Data.(type) {
		case event.RequestOpened:
			var open context.Context
			open, withdraw[d.ID] = context.WithCancel(ctx)
			opened[d.ID] = d
			asking.Go(func() { s.settle(open, j, d) })
		case event.RequestResolved:
			if withdraw[d.ID](); d.Decision == event.Deny {
				denied = append(denied, denial(opened[d.ID], d))
			}
			delete(opened, d.ID)
		}
	}
	return denied
}

// settle gets a request answered, or leaves it to the run to deny. Its context ends with the request.
func (s *server) settle(ctx context.Context, j *job, r event.RequestOpened) {
	if client := s.asker(); client != nil {
		s.change(func() { j.asking++ })
		reply, err := s.elicit(ctx, client, j.agent.name, r)
		s.change(func() { j.asking-- })
		if err != nil {
			reply = reins.Reply{Decision: event.Deny, Reason: "The user could not be asked, or gave no answer."}
		}
		if err == nil || !s.Wait {
			if err := j.agent.session.Answer(ctx, r.ID, reply); errors.Is(err, reins.ErrInvalid) {
				_ = j.agent.session.Answer(ctx, r.ID, reins.Reply{Decision: event.Deny}) // or it would wait for ever
			}
			return
		}
	}
	if s.Wait {
		s.change(func() { j.stuck = append(j.stuck, r.ID) })
		<-ctx.Done()
		s.change(func() { j.stuck = slices.DeleteFunc(j.stuck, func(id string) bool { return id == r.ID }) })
	}
}

func denial(r event.RequestOpened, outcome event.RequestResolved) string {
	const longest = 200
	what := "an answer to its " + string(r.Kind)
	if r.Kind == event.Approval {
		subject := cmp.Or(r.Tool.Command, r.Tool.URL, strings.Join(r.Tool.Paths, ", "), r.Tool.Name, r.Tool.Title)
		what = fmt.Sprintf("%s %.*q", r.Tool.Kind, longest, subject)
	}
	if outcome.Unattended {
		return what + ": there was nobody to ask"
	}
	return what + ": " + outcome.Reason
}

// jobsOf returns the untold jobs of the named agents, or of all.
func (s *server) jobsOf(names ...string) []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.untold), func(j *job) bool { return len(names) > 0 && !slices.Contains(names, j.agent.name) })
}

// await waits for all the jobs, or else for one, and words how they stand. It
// returns early if one is stuck, or if patience runs out while nobody is being asked.
func (s *server) await(ctx context.Context, jobs []*job, all bool) (text string, failed bool, err error) {
	var timeout <-chan time.Time
	if s.Patience > 0 {
		timeout = time.After(s.Patience)
	}
	for impatient := false; ; {
		s.mu.Lock()
		var ended, asking, stuck int
		for _, j := range jobs {
			if asking, stuck = asking+j.asking, stuck+len(j.stuck); j.report != "" {
				ended++
			}
		}
		if ended == len(jobs) || ended > 0 && !all || stuck > 0 || impatient && asking == 0 {
			defer s.mu.Unlock()
			text, failed = s.tell(jobs)
			return text, failed, nil
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-timeout:
			impatient = true
		case <-ctx.Done():
			return "", false, ctx.Err()
		}
	}
}

// tell words how jobs stand, and takes that as heard. The caller holds the lock.
func (s *server) tell(jobs []*job) (text string, failed bool) {
	var parts []string
	for _, j := range jobs {
		switch a := j.agent; {
		case j.report != "":
			parts, failed = append(parts, j.report), failed || j.failed
			s.untold = slices.DeleteFunc(s.untold, func(other *job) bool { return other == j })
		case len(j.stuck) > 0:
			j.stuck = nil
			parts = append(parts, fmt.Sprintf("Subagent %s waits for the user. Ask them to run `reins answer %s` in a terminal; "+
				"never answer for them. Then call agent_wait.", a.name, a.session.ID()))
		default:
			parts = append(parts, fmt.Sprintf("Subagent %s is still working. Get its answer with agent_wait.", a.name))
		}
	}
	return strings.Join(parts, "\n\n"), failed
}
