//go:build unix

package flow

import (
	"os"
	"syscall"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

func TestAnAnswerThatTheProcessNeverSawStands(t *testing.T) {
	r := newRig(t)
	r.define("main", "steps: {wait: {approval: Well}}")
	self, err := os.Executable()
	must(t, err)
	id := r.host(self, "k", func(p *os.Process, id, eventType string) bool {
		if eventType != "request.opened" {
			return false
		}
		must(t, p.Signal(syscall.SIGSTOP))
		s, err := r.rt.Session(t.Context(), id)
		must(t, err)
		open, err := s.Requests(t.Context())
		must(t, err)
		must(t, s.Answer(t.Context(), open[0].ID, reins.Reply{Decision: event.Accept, Reason: "yes"}))
		return true
	})
	r.awaitDeath(id)
	f, err := r.Resume(t.Context(), id, ResumeOptions{})
	must(t, err)
	s := r.await(f.ID(), func(s State) bool { return s.Status != Running })
	equal(t, "steps", outline(s), "wait:completed")
	equal(t, "the comment", s.Steps[0].Text, "yes")
}

func TestAnApprovalWaitsWhereAnAgentIsDenied(t *testing.T) {
	r := newRig(t)
	r.define("main", "steps: {a: {prompt: edit}, ok: {needs: [a], approval: Well}}")
	f, err := r.Start(t.Context(), Options{Name: "main", Dir: r.dir})
	must(t, err)
	r.await(f.ID(), func(s State) bool { return outline(s) == "a:completed ok:waiting" })
	r.answer(f, accept)
	equal(t, "allowed", stepAt(r.until(f, Completed), "a").Text, "false")
}
