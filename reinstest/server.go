// Package reinstest is a scripted model, for running real harnesses without an
// account. A [Server] speaks Anthropic Messages, OpenAI Responses, OpenAI Chat
// Completions and Gemini on one loopback URL, answers with the steps it was
// given, and records what it was sent.
//
// A [Step] says what the model does, not how: [Run] becomes a call of whichever
// shell tool the request declares, so one script works on every harness.
//
// With no step queued the model follows the prompt: "run CMD", "write PATH
// TEXT", "say TEXT" and the other verbs in docs/scripted-model.md.
package reinstest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
)

// The usage that every step reports, each API counting in its own way. Side
// calls report none.
const (
	InputTokens     = 100 // leaves out the cache reads
	CacheReadTokens = 40
	OutputTokens    = 20
)

// A Server is a scripted model. Its methods may be called concurrently.
type Server struct {
	// URL is the base URL of every API, with or without "/v1" added.
	URL string

	http    *http.Server
	running sync.WaitGroup // the listener and its connections

	mu        sync.Mutex
	script    queue
	subagents []*subagent
	outages   outages
	requests  []Request
	side      []Request
	arrived   chan struct{} // closed and replaced when requests grows
}

// NewServer starts a server, which the caller must close. It panics if it
// cannot listen on loopback.
func NewServer() *Server {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(fmt.Errorf("reinstest: %w", err))
	}
	s := &Server{URL: "http://" + l.Addr().String(), arrived: make(chan struct{})}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ConnState: s.track}
	s.running.Go(func() { _ = s.http.Serve(l) }) // ends with Close
	return s
}

func (s *Server) track(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.running.Add(1)
	case http.StateClosed:
		s.running.Done()
	}
}

// Close cuts off the responses in progress and waits for the server to end.
func (s *Server) Close() {
	_ = s.http.Close() // nothing is left to do about a listener that is gone
	s.running.Wait()
}

// Script appends steps to the queue. Each answers one request.
func (s *Server) Script(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, steps...)
}

// Reset drops the queued steps, which ends a [Fail]. Recorded requests and
// responses in progress stay.
func (s *Server) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.subagents, s.outages = nil, nil, nil
}

// Requests returns the requests of agents and subagents so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// SideCalls returns the requests that a harness made for its own purposes, such
// as a title or a compaction summary. They take no step.
func (s *Server) SideCalls() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.side)
}

// Await waits until [Server.Requests] holds n requests and returns the nth,
// counting from 1. By then that request has taken its step.
func (s *Server) Await(ctx context.Context, n int) (Request, error) {
	if n < 1 {
		return Request{}, fmt.Errorf("reinstest: there is no request %d: the first is 1", n)
	}
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1], nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("reinstest: %d of %d requests arrived: %w", len(requests), n, context.Cause(ctx))
		}
	}
}

// accept records r and returns the step that answers it.
func (s *Server) accept(r *request) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	if step, ok := sideAnswer(r); ok {
		s.side = append(s.side, r.Request)
		return step
	}
	s.requests = append(s.requests, r.Request)
	close(s.arrived)
	s.arrived = make(chan struct{})

	step, ok := s.outages.failing(r)
	if ok {
		return step
	}
	if step, ok = s.queueFor(r).next(); !ok {
		step, ok = s.outages.takeOver(r)
	}
	if !ok {
		step = improvise(r)
	}
	if step.alone {
		s.outages.begin(r, step)
	}
	for _, sub := range step.subagents {
		s.subagents = append(s.subagents, &sub)
	}
	return step
}

// queueFor keeps each subagent to its own steps, as it may run beside its parent.
func (s *Server) queueFor(r *request) *queue {
	for _, sub := range slices.Backward(s.subagents) {
		if sub.sent(r) {
			return &sub.script
		}
	}
	return &s.script
}

type queue []Step

func (q *queue) next() (Step, bool) {
	if len(*q) == 0 {
		return Step{}, false
	}
	step := (*q)[0]
	if !step.repeats {
		*q = (*q)[1:]
	}
	return step, true
}
