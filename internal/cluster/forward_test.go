//go:build postgres && unix

package cluster_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
)

func TestAnyNodeAnswersForASession(t *testing.T) {
	f := newFleet(t)
	a, b := f.Add("a"), f.Add("b")
	equal(t, "the node of a session that names none", create(b, rest.NewSession{}).Node, "b")
	equal(t, "the node of one that names it", create(b, rest.NewSession{Name: "s", Node: "a"}).Node, "a")

	// With no verb, loadagent says back all that it was sent.
	complete(t, b, "s", rest.NewRun{Prompt: "first"}, "a")
	equal(t, "a follow-up, which needs no handover", complete(t, b, "s", rest.NewRun{Prompt: "second"}, "a"), "second")

	run, request := block(t, b, "s")
	equal(t, "the load", fleet.Call[rest.Node](b, "GET /v1/nodes/a", nil).Load, 1)
	inbox := fleet.Call[rest.List[rest.InboxItem]](b, "GET /v1/inbox", nil).Items
	if len(inbox) != 1 || inbox[0].Session.Node != "a" {
		t.Errorf("the inbox has %+v, want the request on node a", inbox)
	}
	steered := fleet.Call[rest.Steered](b, "POST /v1/sessions/s/runs/"+run.ID+"/steer", `{"text":"third"}`)
	f.WriteFile("made.txt", "by the run\n")
	b.Do("POST "+request, rest.Reply{Decision: event.AllowOnce})
	equal(t, "the answer to a steer that was queued", outcome(b, *steered.Queued).Result.Text, "third")

	contains(t, string(b.Do("GET /v1/sessions/s/diff", nil)), "made.txt")
	b.Do("POST /v1/sessions/s/undo", nil)
	equal(t, "whether the file outlasts an undo", f.Exists("made.txt"), false)
	equal(t, "the node of a fork", fleet.Call[rest.Session](b, "POST /v1/sessions/s/fork", nil).Node, "a")

	create(a, rest.NewSession{Name: "moved"})
	complete(t, a, "moved", rest.NewRun{Prompt: "earlier words"}, "a")
	contains(t, complete(t, a, "moved", rest.NewRun{Prompt: "later words", Node: "b"}, "b"), "earlier words")
	equal(t, "a follow-up after a move", complete(t, a, "moved", rest.NewRun{Prompt: "last words"}, "b"), "last words")
	contains(t, exits(t, a.Reins("sessions"), 0, ""), "NODE")

	refuses(t, b, "POST /v1/sessions", `{"node":"c"}`, rest.NotFound, `there is no node "c"`)
	refuses(t, b, "POST /v1/sessions/s/runs", `{"prompt":`, rest.Invalid, "JSON")
	refuses(t, b, "POST /v1/sessions/nobody/runs", `{"prompt":"x"}`, rest.NotFound, "nobody")
}

func TestAnyNodeAnswersForAnother(t *testing.T) {
	f := newFleet(t)
	a := f.Add("a")
	f.Config += fmt.Sprintf("harness.own = { driver = 'acp', command = [%q] }\n", testbed.Loadagent(t)[0])
	b := f.Add("b")
	refuses(t, a, "GET /v1/harnesses/own", nil, rest.NotFound, "own")
	contains(t, string(a.Do("GET /v1/harnesses/own?node=b", nil)), `"ready"`)
	refuses(t, a, "GET /v1/folders?node=b&pth=x", nil, rest.Invalid, "pth")

	answer, err := a.Send(t.Context(), fleet.Token, "GET /v1/server?node=b", nil)
	must(t, err)
	must(t, answer.Body.Close())
	equal(t, "the Cache-Control of a forwarded answer", fmt.Sprint(answer.Header["Cache-Control"]), "[no-store]")

	f.WriteFile("file", "text\n")
	exits(t, f.Command("sh", "-c", "git add . && git commit -m first"), 0, "")
	c := fleet.Call[compare.Comparison](a, "POST /v1/comparisons?node=b", `{"tasks":[{"prompt":"echo done"}],"entrants":["own"]}`)
	contains(t, string(a.Do("GET /v1/comparisons", nil)), c.ID)
	testbed.Await(t, "the comparison to end", func() bool {
		return fleet.Call[compare.Comparison](a, "GET /v1/comparisons/"+c.ID, nil).State.Ended()
	})
	a.Do("DELETE /v1/comparisons/"+c.ID, nil)
	refuses(t, b, "GET /v1/comparisons/"+c.ID, nil, rest.NotFound, c.ID)
}

func TestSafetyAReadOnlyTokenStaysSoOnAnotherNode(t *testing.T) {
	f := newFleet(t)
	a, b := f.Add("a"), f.Add("b")
	token, err := b.Reins("tokens", "create", "viewer", "--read-only").Output()
	must(t, err)
	try := func(line string, body any) (int, rest.Server) {
		answer, err := a.Send(t.Context(), strings.TrimSpace(string(token)), line, body)
		must(t, err)
		defer answer.Body.Close()
		var server rest.Server
		must(t, json.NewDecoder(answer.Body).Decode(&server))
		return answer.StatusCode, server
	}
	if _, server := try("GET /v1/server?node=b", nil); server.Node != "b" || !server.ReadOnly {
		t.Errorf("got %+v, want node b to know a read-only caller", server)
	}
	for line, body := range map[string]any{"POST /v1/sessions": `{"node":"b"}`, "GET /v1/folders?node=b": nil, "POST /v1/nodes/b/drain": nil} {
		status, _ := try(line, body)
		equal(t, line, status, http.StatusForbidden)
	}
}

func TestNodesTrustAPrivateAuthority(t *testing.T) {
	f := newFleet(t)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	write := func(kind string, data []byte) string {
		return f.WriteFile(filepath.Join(f.Mkdir("tls"), kind), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
	}
	certFile, keyFile := write("CERTIFICATE", cert), write("PRIVATE KEY", private)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(f.ReadFile(certFile)))
	f.Client.Transport = &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}

	exits(t, f.Prepare("a", "--node-ca", keyFile).Serve(), 2, "has no certificate in PEM form")
	a := f.Add("a", "--tls-cert", certFile, "--tls-key", keyFile, "--node-ca", certFile)
	b := f.Add("b", "--tls-cert", certFile, "--tls-key", keyFile)
	equal(t, "the node that answers", fleet.Call[rest.Server](a, "GET /v1/server?node=b", nil).Node, "b")
	refuses(t, b, "GET /v1/server?node=a", nil, rest.Unavailable, "--node-ca")
}

func TestAWrongAdvertisedURLIsNamed(t *testing.T) {
	f := newFleet(t)
	a := f.Add("a")
	f.Add("b", "--advertise", a.URL+"/")
	refuses(t, a, "POST /v1/sessions", `{"node":"b"}`, rest.Unavailable, "came to node a")
	exits(t, f.Prepare("c", "--advertise", "c:7346").Serve(), 2, "--advertise")
	exits(t, f.Prepare("two words").Serve(), 2, "cannot name a node")
}
