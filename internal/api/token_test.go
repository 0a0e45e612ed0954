//go:build unix

package api

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/testbed"
)

// named returns the header of a new token.
func (r *rig) named(name string, readOnly bool) []string {
	secret, err := access.CreateToken(r.t.Context(), backstage.Of(r.Runtime).Store, name, readOnly)
	must(r.t, err)
	return []string{"Authorization", "Bearer " + secret}
}

func (r *rig) linkOf(bearer []string) string {
	link := decodeAs[rest.Link](r.t, r.send(r.request("POST /v1/links", "", bearer...)).is(http.StatusCreated).body)
	return "GET " + strings.TrimPrefix(link.URL, r.url)
}

type begun struct {
	status int
	body   io.Reader
}

// head returns the answer to a request without its body, which may have no end.
func (r *rig) head(line string, headers ...string) begun {
	resp, err := r.client.Do(r.request(line, "", headers...))
	must(r.t, err)
	r.t.Cleanup(func() { resp.Body.Close() })
	return begun{resp.StatusCode, resp.Body}
}

func TestSafetyAReadOnlyCallerGetsOnlyWhatIsRecorded(t *testing.T) {
	r := newRig(t)
	bearer := r.named("wall", true)
	routes := slices.DeleteFunc(r.everyRoute(), func(line string) bool {
		_, pattern := r.mux.Handler(r.request(line, ""))
		return pattern == "/" || !strings.HasPrefix(line, strings.Split(pattern, "{")[0]) || line == "POST /v1/logout" || strings.Contains(line, "?")
	})
	for _, credential := range [][]string{bearer, r.follow(r.linkOf(bearer)).both()} {
		holds(t, r.send(r.request("GET /v1/server", "", credential...)).body, `"read_only":true`)
		var open []string
		for _, line := range routes {
			if _, pattern := r.mux.Handler(r.request(line, "")); !readable[pattern] {
				// What a node would say for a full caller counts for nothing.
				r.send(r.request(line, "{}", append(credential, "Reins-Read-Only", "false")...)).fails(rest.ReadOnly, "read-only")
				same(t, r.head(strings.Replace(line, "GET", "HEAD", 1), credential...).status, http.StatusForbidden)
			} else if line != "POST /v1/links" {
				status := r.head(line, credential...).status
				if open = append(open, line); status == http.StatusUnauthorized || status == http.StatusForbidden || !strings.HasPrefix(line, "GET ") {
					t.Errorf("%s is open, and gave %d", line, status)
				}
			}
		}
		holds(t, fmt.Sprint(open), "GET /v1/sessions/1/events", "GET /v1/usage")
		for _, line := range open {
			for _, part := range []string{"harnesses", "features", "native", "folders", "files", "skills", "experts", "trust", "flows", "worktree", "sessions/1/diff"} {
				if strings.Contains(line, "/"+part) {
					t.Errorf("%s is open, but starts a program or reads the user's files", line)
				}
			}
		}
	}
	same(t, ask[rest.Session](r, "GET /v1/sessions/1", "").LastSeq, 0)
	r.AwaitNoProcesses()
}

func TestSafetyRevokingATokenEndsAllThatCameOfItOnEveryServer(t *testing.T) {
	r := newRig(t)
	other := serveBed(t, r.Bed)
	s, bearer, kept := r.session(), r.named("ci", false), r.named("kept", false)
	sameSite := []string{"Host", strings.TrimPrefix(r.url, "http://")}
	b, unused := other.follow(r.linkOf(bearer), sameSite...), r.linkOf(bearer)
	r.send(r.request("POST /v1/sessions", "{}", b.both()...)).is(http.StatusCreated)

	streams := []begun{other.head("GET "+s+"/events", bearer...), r.head("GET /v1/activity", b.both()...)}
	survivor := other.head("GET "+s+"/events", kept...)
	st := backstage.Of(r.Runtime).Store
	tokens, err := st.Tokens(t.Context())
	must(t, err)
	same(t, tokens[0].Used.IsZero(), false)
	must(t, st.RemoveToken(t.Context(), tokens[0].Hash))

	for _, stream := range streams {
		same(t, stream.status, http.StatusOK)
		_, err := io.Copy(io.Discard, stream.body)
		must(t, err)
	}
	r.named("ci", false) // which brings nothing back
	for _, credential := range [][]string{bearer, b.both()} {
		r.send(r.request("GET /v1/server", "", credential...)).fails(rest.Unauthorized, "revoked")
	}
	r.send(r.request(unused, "")).fails(rest.Unauthorized)

	r.submit(s, "echo still here")
	lines := bufio.NewScanner(survivor.body)
	for lines.Scan() && !strings.Contains(lines.Text(), "run.completed") {
	}
	holds(t, lines.Text(), "still here")

	left := r.shut() + other.shut()
	holds(t, left, `"token":"ci"`)
	if secret := strings.TrimPrefix(bearer[1], "Bearer "); strings.Contains(left+fmt.Sprint(testbed.Snapshot(t, r.ReinsHome)), secret) {
		t.Error("a log or the home has the token")
	}
}

func TestABrowserLogsInThroughAProxyThatEndsTLS(t *testing.T) {
	const public = "https://reins.test"
	r := newRig(t, func(opts *Options) { must(t, opts.Gate.AllowURL(public)) })
	for _, proxied := range [][]string{{"Host", "reins.test"}, {"X-Forwarded-Host", "reins.test"}} {
		path, ok := strings.CutPrefix(ask[rest.Link](r, "POST /v1/links", "", proxied...).URL, public)
		same(t, ok, true)
		b := r.follow("GET "+path, proxied...)
		if !b.cookie.Secure || !strings.HasPrefix(b.cookie.Name, "__Host-") {
			t.Errorf("got the cookie %v, want one for this host and TLS alone", b.cookie)
		}
		from := func(origin string) reply {
			return r.send(r.request("POST /v1/sessions", "{}", slices.Concat(b.both(), proxied, []string{"Origin", origin})...))
		}
		from(public).is(http.StatusCreated)
		for _, origin := range []string{"http://reins.test", "https://reins.test:8443", "https://a.reins.test"} {
			from(origin).fails(rest.Forbidden)
		}
	}
	r.call("GET /v1/server", "", "Host", "rebound.test", "X-Forwarded-Host", "reins.test").fails(rest.Forbidden, "--url")
}
