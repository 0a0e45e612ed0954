package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/textfile"
)

const (
	usualPatience = time.Minute
	// replyLimit is how long a server may take to begin a reply that costs it no work.
	replyLimit = 10 * time.Second
	// slowestUpload, in bytes a second, adds to that for a large body.
	slowestUpload = 128 << 10
	// The pause between two tries doubles from the one to the other.
	shortestPause, longestPause = 50 * time.Millisecond, time.Second
)

// A server is the far side. It is safe for concurrent use.
type server struct {
	driver.Remote
	// name is the harness's on this side.
	name, token string
	client      *http.Client
}

func newServer(h driver.Harness) (*server, error) {
	s := &server{Remote: h.Remote, name: h.Name, token: strings.TrimSpace(h.RemoteToken)}
	s.Patience = cmp.Or(s.Patience, usualPatience)
	u, err := url.Parse(s.URL)
	switch {
	case err != nil || u.Host == "":
		return nil, &driver.Error{Err: errors.New("has no URL"), Fix: "Set " + s.setting("`url`") + "."}
	case u.Scheme != "https" && !s.AllowHTTP && !loopback(u.Hostname()):
		return nil, &driver.Error{
			Err: fmt.Errorf("%s is neither https nor on this machine, so the token and all that is said would travel in the clear", s.URL),
			Fix: "Use https or, on a network that you trust, set " + s.setting("`allow_http = true`") + ".",
		}
	case s.token == "":
		return nil, s.badToken(fmt.Errorf("%s is not set", s.TokenEnv))
	case strings.ContainsFunc(s.token, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return nil, s.badToken(fmt.Errorf("%s holds more than one line of text", s.TokenEnv))
	}
	// A TLS config of our own also keeps to HTTP/1, where a dead connection takes no other request with it.
	transport := &http.Transport{TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}, IdleConnTimeout: time.Minute}
	transport.DialContext, transport.TLSHandshakeTimeout = (&net.Dialer{Timeout: replyLimit}).DialContext, replyLimit
	if u.Scheme == "https" { // a proxy would read anything else
		transport.Proxy = http.ProxyFromEnvironment
	}
	if transport.TLSClientConfig.RootCAs, err = s.authorities(); err != nil {
		return nil, &driver.Error{Err: err, Fix: "Set " + s.setting("`ca_file`") + " to a file of certificates in PEM."}
	}
	s.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return s, nil
}

func loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// authorities returns nil for the system's.
func (s *server) authorities() (*x509.CertPool, error) {
	if s.CAFile == "" {
		return nil, nil
	}
	text, err := textfile.Read(s.CAFile)
	if err != nil {
		return nil, fmt.Errorf("reading the CA's file: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%s holds no certificate", s.CAFile)
	}
	return pool, nil
}

func (s *server) badToken(cause error) error {
	return &driver.Error{Code: event.CodeNeedsLogin, Err: cause, Fix: fmt.Sprintf("Set %s to a token with full rights on the server at %s.", s.TokenEnv, s.URL)}
}

// setting says where keys of this harness's are.
func (s *server) setting(keys string) string {
	return fmt.Sprintf("%s under [harness.%s] in config.toml", keys, s.name)
}

func (s *server) hangUp() { s.client.CloseIdleConnections() }

func (s *server) harnessPath() string { return "/harnesses/" + url.PathEscape(s.Harness) }

func query(name, value string) string { return "?" + url.Values{name: {value}}.Encode() }
