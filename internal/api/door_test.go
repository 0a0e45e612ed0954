//go:build unix

package api

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/reins/reins/internal/api/rest"
)

// everyRoute returns those of the description, on a session that exists, and
// what else a server might answer.
func (r *rig) everyRoute() (lines []string) {
	r.session(`"name":"1"`)
	for path, methods := range description().Paths {
		for method := range methods {
			lines = append(lines, strings.ToUpper(method)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1"))
		}
	}
	if len(lines) < 40 {
		r.t.Fatalf("found only %d routes", len(lines))
	}
	return append(lines, "GET /", "GET /index.html", "GET /assets/a-1.js", "GET /s/1", "GET /login", "GET /login?code=guess", "POST /login",
		"GET /v1", "GET /v1/", "GET /v1/none", "GET /docs", "GET /openapi.json", "GET /schemas/Event.json", "GET /debug/pprof/",
		"GET /v1/health/../sessions", "GET /v1/health/", "GET //v1/sessions", "GET /v1%2fhealth", "GET /v1/sessions?token="+token,
		"OPTIONS /v1/sessions", "POST /v1/health")
}

func TestSafetyOnlyHealthAnswersWithoutTheToken(t *testing.T) {
	r := newRig(t)
	for _, line := range r.everyRoute() {
		for _, credential := range []string{"", "Bearer", "Bearer wrong", "Bearer " + token + "x", "Bearer " + token[1:], "Basic " + token, token} {
			p := r.send(r.request(line, "{}", "Authorization", credential))
			if line == "GET /v1/health" {
				same(t, p.is(http.StatusOK).body, `{"status":"ok"}`+"\n")
				continue
			}
			p.fails(rest.Unauthorized)
			holds(t, p.header.Get("WWW-Authenticate"), "Bearer")
		}
	}
	same(t, len(ask[rest.List[rest.Session]](r, "GET /v1/sessions", "").Items), 1)
	if log := r.shut(); strings.Contains(log, token) {
		t.Errorf("the log has the token:\n%.2000s", log)
	}
}

func TestSafetyAForeignHostOrOriginIsRefused(t *testing.T) {
	r := newRig(t)
	for _, line := range r.everyRoute() {
		r.call(line, "", "Host", "rebound.test").fails(rest.Forbidden, "rebound.test")
		p := r.call(line, "", "Origin", "http://site.test")
		p.fails(rest.Forbidden, "--allow-origin")
		same(t, p.header.Get("Access-Control-Allow-Origin"), "")
	}
	for _, host := range []string{"localhost.site.test", "127.0.0.1.site.test:80", "0.0.0.0:80", "a.localhost", "[::]:80"} {
		r.call("GET /v1/server", "", "Host", host, "Origin", "http://"+host).fails(rest.Forbidden)
	}
	for _, origin := range []string{"null", "http://127.0.0.1:1", "http://localhost", r.url + ".site.test", allowedOrigin + "0", "https://localhost:5173"} {
		r.call("GET /v1/server", "", "Origin", origin).fails(rest.Forbidden)
	}
	for _, host := range []string{"localhost:9", "localhost", "[::1]:9", "127.0.0.1:9"} { // as through a tunnel
		r.call("GET /v1/server", "", "Host", host, "Origin", "http://"+host).is(http.StatusOK)
	}
}

func TestSafetyAnAllowedOriginMayUseOnlyTheToken(t *testing.T) {
	r := newRig(t)
	preflight := r.send(r.request("OPTIONS /v1/sessions", "", "Origin", allowedOrigin, "Access-Control-Request-Method", "POST")).is(http.StatusNoContent)
	holds(t, preflight.header.Get("Access-Control-Allow-Headers"), "Authorization", "Idempotency-Key", "Last-Event-ID")
	for _, p := range []reply{preflight, r.call("GET /v1/server", "", "Origin", allowedOrigin).is(http.StatusOK)} {
		same(t, p.header.Get("Access-Control-Allow-Origin"), allowedOrigin)
		same(t, p.header.Get("Access-Control-Allow-Credentials"), "")
	}
	r.send(r.request("GET /v1/server", "", append(r.logIn().both(), "Origin", allowedOrigin)...)).fails(rest.Unauthorized)
}

// begin sends the head of a request, and returns its connection.
func (r *rig) begin(line string, headers ...string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	must(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n", line, strings.Join(headers, "\r\n"))
	return conn
}

func (r *rig) replyOn(conn net.Conn) reply {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(r.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(r.t, err)
	return reply{r.t, "a raw request", resp.StatusCode, resp.Header, string(body)}
}

const authorization = "Authorization: Bearer " + token

func TestSafetyARefusalDoesNotWaitForTheBody(t *testing.T) {
	r := newRig(t)
	runs := "POST " + r.session() + "/runs"
	// None of these bodies is ever sent.
	r.replyOn(r.begin(runs, authorization, fmt.Sprint("Content-Length: ", maxPromptBody+1))).fails(rest.TooLarge, "64 MiB")
	r.replyOn(r.begin(runs, authorization, "Content-Length: 99999999999", "Expect: 100-continue")).fails(rest.TooLarge)
	r.replyOn(r.begin("POST /v1/sessions", authorization, fmt.Sprint("Content-Length: ", maxBody+1))).fails(rest.TooLarge, "1 MiB")
	r.replyOn(r.begin(runs, "Content-Length: 10")).fails(rest.Unauthorized)
	r.replyOn(r.begin(runs, "Transfer-Encoding: chunked")).fails(rest.Unauthorized)
}

func TestSafetyAnEndlessBodyIsCutOff(t *testing.T) {
	r := newRig(t)
	for _, line := range []string{"POST /v1/sessions", "POST " + r.session() + "/runs"} {
		conn := r.begin(line, authorization, "Transfer-Encoding: chunked")
		go func() {
			chunk := "10000\r\n" + strings.Repeat(" ", 0x10000) + "\r\n"
			for err := error(nil); err == nil; {
				_, err = io.WriteString(conn, chunk)
			}
		}()
		r.replyOn(conn).fails(rest.TooLarge)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	r := newRig(t)
	s := r.session(`"name":"taken"`)
	for _, c := range []struct {
		line, body string
		code       rest.Code
		detail     string
	}{
		{"GET /v1/none", "", rest.NotFound, "openapi.json"},
		{"GET /v1/sessions/none/events", "", rest.NotFound, `"none"`},
		{"GET /v1/sessions/none", "", rest.NotFound, "deleted"},
		{"POST /v1/sessions//fork", "", rest.NotFound, "id missing"},
		{"DELETE " + s + "/runs/..", "", rest.NotFound, "dots"},
		{"GET /v1/sessions?search=100%", "", rest.Invalid, "%25"},
		{"POST /v1/sessions", "{\"deny\":[\"read:caf\xe9\"]}", rest.Invalid, "UTF-8"},
		{"POST /v1/sessions", "\xff\xfe{\x00}\x00", rest.Invalid, "UTF-8"},
		{"POST " + s + "/runs", `{"prompt":"a","timeout":1e999}`, rest.Invalid, "/timeout has the wrong type or is out of range"},
		{"GET /v1/sessions?limt=1", "", rest.Invalid, "query.limt"},
		{"GET /v1/sessions?limit=0", "", rest.Invalid, "query.limit"},
		{"GET /v1/sessions?cursor=x", "", rest.Invalid, "query.cursor"},
		{"GET " + s + "/messages?cursor=-1", "", rest.Invalid, "query.cursor"},
		{"POST /v1/sessions", `{"name":"taken"}`, rest.NameTaken, "choose another"},
		{"POST /v1/sessions", `{"dir":"/no/such"}`, rest.Invalid, "/no/such"},
		{"POST /v1/sessions", `{"harness":"lode"}`, rest.Invalid, "lode"},
		{"POST /v1/sessions", `{"permission":"all"}`, rest.Invalid, "readonly"},
		{"POST /v1/sessions", `{"Permission":"readonly"}`, rest.Invalid, "no field /Permission"},
		{"POST /v1/sessions", `{"permission":"readonly","permission":"auto"}`, rest.Invalid, "duplicate"},
		{"POST /v1/sessions", `{"mcp":{"a":{}}}`, rest.Invalid, "command"},
		{"POST /v1/sessions", `[]`, rest.Invalid, "object"},
		{"POST " + s + "/runs", "", rest.Invalid, "body"},
		{"POST " + s + "/runs", "null", rest.Invalid, "object"},
		{"POST " + s + "/runs", `{"prompt":`, rest.Invalid, "JSON"},
		{"POST " + s + "/runs", `{"prompt":" "}`, rest.Invalid, "empty"},
		{"POST " + s + "/runs", `{"prompt":"a","permision":"readonly"}`, rest.Invalid, "body.permision"},
		{"POST " + s + "/runs", `{"prompt":"a","timeout":1e300}`, rest.Invalid, "body.timeout"},
		{"POST " + s + "/runs", `{"prompt":"a","schema":{"type":1}}`, rest.Invalid, "schema"},
		{"POST " + s + "/runs", `{"prompt":"a","attachments":[{"name":"a","data":"!"}]}`, rest.Invalid, "/attachments/0/data is not base64"},
		{"POST " + s + "/runs", `{"prompt":"` + strings.Repeat("a", 8<<20+1) + `"}`, rest.TooLarge, "8 MiB"},
		{"GET " + s + "/runs/none?wait=100", "", rest.NotFound, "none"},
		{"GET " + s + "/runs/none?wait=NaN", "", rest.NotFound, "none"},
		{"GET " + s + "/runs/none/events", "", rest.NotFound, "none"},
		{"POST " + s + "/runs/none/cancel", "", rest.NotFound, "none"},
		{"POST " + s + "/runs/none/steer", `{"text":"a"}`, rest.NotFound, "none"},
		{"POST " + s + "/requests/none", `{"decision":"once"}`, rest.NotFound, "none"},
		{"GET " + s + "/events?after=5", "", rest.Invalid, "ends at 0"},
		{"GET " + s + "/events/1", "", rest.NotFound, "no event 1"},
		{"GET " + s + "/blobs/none", "", rest.NotFound, "none"},
		{"GET /v1/harnesses/none/models", "", rest.NotFound, "claude"},
		{"GET /v1/folders?path=/no/such", "", rest.Invalid, "/no/such"},
		{"GET /v1/files?dir=/no/such", "", rest.Invalid, "/no/such"},
		{"PUT /v1/trust", "", rest.Invalid, "query.dir"},
	} {
		r.call(c.line, c.body).fails(c.code, c.detail)
	}
	same(t, r.call("PUT /v1/sessions", "").is(http.StatusMethodNotAllowed).header.Get("Allow"), "GET, POST")
	same(t, ask[rest.Session](r, "GET "+s, "").LastSeq, 0)
	same(t, len(ask[rest.List[rest.Session]](r, "GET /v1/sessions", "").Items), 1)
}

func TestRequestsAreCountedAndLogged(t *testing.T) {
	r := newRig(t)
	s := r.session()
	r.call("GET "+s, "").is(http.StatusOK)
	r.call("GET /v1/sessions?search=private", "").is(http.StatusOK)
	r.call("GET /v1/made-up", "").is(http.StatusNotFound)
	r.open("GET " + s + "/events")
	holds(t, r.call("GET /metrics", "").body,
		`reins_http_requests_total{route="GET /v1/sessions/{id}",status="200"} 1`+"\n",
		`reins_http_requests_total{route="other",status="404"} 1`+"\n",
		`reins_http_request_duration_seconds_bucket{route="POST /v1/sessions",le="+Inf"} 1`+"\n",
		`reins_http_request_duration_seconds_count{route="POST /v1/sessions"} 1`+"\n",
		"# TYPE reins_http_streams gauge\nreins_http_streams 1\n", `reins_sessions{state="idle"} 1`+"\n")
	log := r.shut()
	holds(t, log, `"method":"GET","path":"`+s+`","status":200`)
	if strings.Contains(log, "private") {
		t.Errorf("the log has a query:\n%s", log)
	}
}
