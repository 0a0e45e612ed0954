// Package access decides who may use the server, which runs commands as the user.
//
// A program proves itself with the token. A browser trades a one-time link for a
// cookie and a key, and needs both: the cookie alone is also sent to every other
// port of the host, and the key alone can be read by scripts.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/internal/api/rest"
)

// KeyHeader carries a browser's key.
const KeyHeader = "Reins-Key"

// A Caller is as much as a request has proved.
type Caller int

// The callers, each with the rights of those before it.
const (
	Anyone  Caller = iota
	Page           // has a login's cookie, which is good for the app's files
	Browser        // has its key too
	Program        // has the token
)

type digest = [sha256.Size]byte

func hash(secret string) digest { return sha256.Sum256([]byte(secret)) }

// matches takes the same time wherever the secret is wrong, and however long it is.
func matches(secret string, want digest) bool {
	got := hash(secret)
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// A Gate holds the server's secrets, as hashes.
type Gate struct {
	token   digest
	origins []string
	logins  logins

	mu    sync.Mutex
	links map[digest]*link // by code
}

// New returns a gate that keeps browsers' logins in dir, and lets pages of those
// origins use the token.
func New(token string, origins []string, dir string) (*Gate, error) {
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token must be printable ASCII without spaces; set REINS_TOKEN to such a one, or unset it")
	}
	g := &Gate{token: hash(token), logins: logins(dir), links: map[digest]*link{}}
	for _, given := range origins {
		origin, ok := parseOrigin(given)
		if !ok {
			return nil, fmt.Errorf("%q is not an origin; name each one in full, as in http://localhost:5173", given)
		}
		g.origins = append(g.origins, origin)
	}
	return g, nil
}

// parseOrigin returns text as a browser would send it.
func parseOrigin(text string) (origin string, ok bool) {
	origin = strings.ToLower(strings.TrimSuffix(text, "/"))
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
		return "", false
	}
	switch u.Scheme {
	case "http":
		origin = strings.TrimSuffix(origin, ":80")
	case "https":
		origin = strings.TrimSuffix(origin, ":443")
	}
	return origin, true
}

// Loopback reports whether host, which has no port, can only mean this machine.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// Screen refuses a request for a foreign host, which is how a page that has
// rebound its own name arrives, or from a foreign origin. Any port will do, as a
// tunnel may have changed it.
func (g *Gate) Screen(r *http.Request) *rest.Problem {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	if !Loopback(host) {
		return rest.Problemf(rest.Forbidden, "the Host %q is not this machine; use 127.0.0.1 or localhost", r.Host)
	}
	if origin := r.Header.Get("Origin"); crossOrigin(r) && !slices.Contains(g.origins, origin) {
		return rest.Problemf(rest.Forbidden, "pages of %q may not use this server; start it with --allow-origin to let them", origin)
	}
	return nil
}

func crossOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin != "" && origin != "http://"+r.Host
}

// Share sets the CORS headers for a request that has passed [Gate.Screen], and
// reports whether that answers it. It never allows cookies.
func Share(h http.Header, r *http.Request) (preflight bool) {
	h.Add("Vary", "Origin")
	if !crossOrigin(r) {
		return false
	}
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	if r.Method != http.MethodOptions || r.Header.Get("Access-Control-Request-Method") == "" {
		h.Set("Access-Control-Expose-Headers", "Content-Disposition")
		return false
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, Last-Event-ID")
	h.Set("Access-Control-Max-Age", "600")
	return true
}

// Identify says who has sent r.
func (g *Gate) Identify(r *http.Request) Caller {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") && matches(strings.TrimSpace(token), g.token) {
		return Program
	}
	if crossOrigin(r) {
		return Anyone
	}
	caller := Anyone
	for _, cookie := range cookies(r) {
		if key, ok := g.logins.key(cookie); ok && matches(r.Header.Get(KeyHeader), key) {
			return Browser
		} else if ok {
			caller = Page
		}
	}
	return caller
}
