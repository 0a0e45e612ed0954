//go:build postgres && unix

package cluster_test

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed/fleet"
)

// open starts a stream. Its function reads up to a line with some words, and reports whether one came.
func open(t *testing.T, n *fleet.Node, line string) (reaches func(words string) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	answer, err := n.Send(ctx, fleet.Token, line, nil)
	must(t, err)
	t.Cleanup(func() { _ = answer.Body.Close() })
	equal(t, line, answer.StatusCode, http.StatusOK)
	lines := bufio.NewScanner(answer.Body)
	return func(words string) bool {
		for lines.Scan() {
			if strings.Contains(lines.Text(), words) {
				return true
			}
		}
		must(t, ctx.Err())
		return false
	}
}

func TestAnyNodeStreamsWhatAnotherDoes(t *testing.T) {
	f := newFleet(t)
	bin := f.Mkdir("bin")
	must(t, os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\nexec sleep 300\n"), 0o755))
	f.Setenv("PATH=" + bin + ":" + proc.Getenv(f.Env, "PATH"))
	a, b := addMortal(f, "a"), f.Add("b")

	activity := open(t, b, "GET /v1/activity")
	activity(rest.Watching)
	create(a, rest.NewSession{Name: "s"})
	equal(t, "whether the activity has the session", activity(`"node":"a"`), true)
	events := open(t, b, "GET /v1/sessions/s/events")
	submit(a, "s", rest.NewRun{Prompt: "echo over there"})
	equal(t, "whether the log has the run's end", events("run.completed"), true)

	install := open(t, b, "POST /v1/harnesses/claude/install?node=a")
	equal(t, "whether progress comes while npm runs", install(`"progress"`), true)
	a.Freeze()
	equal(t, "whether a frozen node's stream is ever done", install(`"done"`), false)
	contains(t, string(b.Do("GET /metrics", nil)), "reins_forwarded_requests_total 1", "reins_http_streams 2")
}

// Forwarded less direct is what a request pays for reaching the wrong node.
func BenchmarkForwarding(b *testing.B) {
	f := fleet.New(b)
	f.Config += "harness.claude.command = ['not-here']\n"
	f.Client.Transport = &http.Transport{}
	defer f.Client.CloseIdleConnections()
	first := f.Add("direct")
	f.Add("forwarded")
	for _, name := range []string{"direct", "forwarded"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				first.Do("GET /v1/server?node="+name, nil)
			}
		})
	}
}
