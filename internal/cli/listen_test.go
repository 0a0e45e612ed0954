//go:build unix

package cli

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

// selfSigned returns a certificate for the names, and its key.
func selfSigned(t *testing.T, names ...string) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: names, NotAfter: time.Now().Add(time.Hour)}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

type fetched struct {
	status int
	header http.Header
	body   string
}

// reach sends a request to the server on loopback, whatever its URL names, and trusts only cert.
func (s *server) reach(method, target, cert string) fetched {
	s.t.Helper()
	own, err := url.Parse(cmp.Or(s.Direct, s.URL))
	must(s.t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(cert))
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", "127.0.0.1:"+own.Port())
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, target, nil)
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+s.Token)
	resp, err := transport.RoundTrip(req)
	must(s.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(s.t, err)
	return fetched{resp.StatusCode, resp.Header, string(body)}
}

func (s *server) statusOf(target, cert string) int {
	s.t.Helper()
	return s.reach(http.MethodGet, target, cert).status
}

func TestSafetyServeSpeaksTLSOffLoopbackAndTakesUpARenewal(t *testing.T) {
	u := newUser(t)
	testbed.Isolated(t)
	cert, key := selfSigned(t, "reins.test")
	u.WriteFile("cert.pem", "\ufeff"+strings.ReplaceAll(cert, "\n", "\r\n"))
	u.WriteFile("key.pem", key)
	s := u.serve("--listen", ":0", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	holds(t, s.URL, "https://reins.test:")
	equal(t, s.statusOf(s.URL+"/v1/server", cert), http.StatusOK)
	equal(t, s.statusOf(strings.Replace(s.URL, "https", "http", 1)+"/v1/server", ""), http.StatusBadRequest)

	link := testbed.Message(s.reach(http.MethodPost, s.URL+"/v1/links", cert).body).Text("url")
	holds(t, s.reach(http.MethodGet, link, cert).header.Get("Set-Cookie"), "__Host-reins_", "Secure")

	renewed, renewedKey := selfSigned(t, "reins.test", "new.test")
	u.WriteFile("cert.pem", renewed)
	for range 2 { // with half of it written
		equal(t, s.statusOf(s.URL+"/v1/server", cert), http.StatusOK)
	}
	u.WriteFile("key.pem", renewedKey)
	equal(t, s.statusOf(strings.Replace(s.URL, "reins.test", "new.test", 1)+"/v1/server", renewed), http.StatusOK)

	must(t, s.Process.Signal(syscall.SIGTERM))
	equal(t, strings.Count(s.exits(0).stderr.String(), "keeping the old certificate"), 1)
}

func TestSafetyPlainHTTPOffLoopbackAnswersToItsOwnNames(t *testing.T) {
	u := newUser(t)
	testbed.Isolated(t)
	s := u.serve("--listen", "0.0.0.0:0", "--no-tls", "--url", "http://Sandbox:8000/")
	equal(t, s.URL, "http://sandbox:8000")
	lacks(t, s.Direct, "0.0.0.0", "[::]")
	for base, want := range map[string]int{s.URL: http.StatusOK, s.Direct: http.StatusOK, "http://192.0.2.1": http.StatusOK, "http://rebound.test": http.StatusForbidden} {
		equal(t, s.statusOf(base+"/v1/server", ""), want)
	}
}

func TestServeNamesWhatIsWrongWithItsTLS(t *testing.T) {
	u := newUser(t)
	cert, key := selfSigned(t, "reins.test")
	_, another := selfSigned(t, "reins.test")
	for name, text := range map[string]string{"cert": cert, "key": key, "another": another, "locked": strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE")[:100]} {
		u.WriteFile(name, text)
	}
	for args, want := range map[string]string{
		"--tls-cert cert":                        "go together",
		"--tls-cert cert --tls-key key --no-tls": "contradicts",
		"--tls-cert none --tls-key key":          "none",
		"--tls-cert key --tls-key cert":          "switched",
		"--tls-cert cert --tls-key another":      "does not match",
		"--tls-cert cert --tls-key locked":       "passphrase",
		"--url reins.test":                       "scheme",
		"--url https://reins.test/under":         "no path",
	} {
		u.reins(append([]string{"serve", "--listen", "localhost:0"}, strings.Fields(args)...)...).exits(exitUsage, want)
	}
}

func TestSafetyNamedTokensFromCreationToRevocation(t *testing.T) {
	u := newUser(t)
	s := u.serve("--named-tokens-only")
	equal(t, s.Token, "")
	status := func(method, url, token string) int {
		status, _ := fetch(t, method, url, token, "")
		return status
	}
	equal(t, status(http.MethodGet, s.URL+"/v1/server", ""), http.StatusUnauthorized)
	full, viewer := strings.TrimSpace(u.do("tokens", "create", "ci")), strings.TrimSpace(u.do("tokens", "create", "wall", "--read-only"))
	equal(t, status(http.MethodPost, s.URL+"/v1/sessions", full), http.StatusCreated)
	equal(t, status(http.MethodPost, s.URL+"/v1/sessions", viewer), http.StatusForbidden)
	listed := u.do("tokens") + u.do("tokens", "list", "--format", "json")
	holds(t, listed, "ci", "full", "wall", "read-only", `"read_only"`)
	lacks(t, listed, full, viewer)

	u.reins("tokens", "create", "ci").exits(exitUsage, "already")
	u.reins("tokens", "create", "two words").exits(exitUsage, "name")
	u.reins("tokens", "revoke", "wal").exits(exitUsage, `did you mean "wall"`)
	lacks(t, u.reins("tokens", "revoke", full).exits(exitUsage, "not its secret").stderr.String(), full)

	link := func(args ...string) string {
		return strings.TrimSpace(u.do(append([]string{"tokens", "link", s.URL}, args...)...))
	}
	u.Setenv("REINS_TOKEN=" + full)
	for _, args := range [][]string{nil, {"--as", "wall"}, {"--ask"}} {
		equal(t, status(http.MethodGet, link(args...), ""), http.StatusSeeOther)
	}
	unused := link("--as", "ci")
	u.do("tokens", "revoke", "ci")
	equal(t, status(http.MethodGet, s.URL+"/v1/server", full), http.StatusUnauthorized)
	equal(t, status(http.MethodGet, unused, ""), http.StatusUnauthorized)
	u.reins("tokens", "link", s.URL, "--ask").exits(exitFailed, "revoked")
	u.reins("tokens", "link", strings.Replace(s.URL, "127.0.0.1", "0.0.0.0", 1), "--ask").exits(exitUsage, "unencrypted")
	u.reins("tokens", "logout").exits(0, "Ended 2 logins")

	// Nor does a server that finds a named token in its environment take it for its own.
	equal(t, status(http.MethodGet, u.serve().URL+"/v1/server", full), http.StatusUnauthorized)
}
