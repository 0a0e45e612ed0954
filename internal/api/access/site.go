package access

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/reins/reins/internal/api/rest"
)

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

// ParseURL checks the URL of a server, and returns it as a browser would name its origin.
func ParseURL(text string) (*url.URL, error) {
	origin, _ := parseOrigin(text)
	u, err := url.Parse(origin)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fmt.Errorf("%q is not the URL of a server; give its scheme and host and no path, as in https://reins.example.com", withoutUser(text))
	}
	return u, nil
}

// withoutUser keeps a password out of a message.
func withoutUser(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		return "…" + text[at:]
	}
	return text
}

// AllowURL adds a URL by which the server is reached. It is for before the first request.
func (g *Gate) AllowURL(text string) error {
	u, err := ParseURL(text)
	if err == nil {
		g.urls = append(g.urls, u)
	}
	return err
}

// Screen refuses a request for a foreign host, which is how a page that has
// rebound its own name arrives, or from a foreign origin. Any port will do, as a
// tunnel may have changed it.
func (g *Gate) Screen(r *http.Request) *rest.Problem {
	if !g.answersTo(hostname(r.Host)) {
		return rest.Problemf(rest.Forbidden, "the Host %q is not a name of this server; use the URL that it printed, or start it with --url to give it this name", r.Host)
	}
	if origin := r.Header.Get("Origin"); g.crossOrigin(r) && !slices.Contains(g.origins, origin) {
		return rest.Problemf(rest.Forbidden, "pages of %q may not use this server; start it with --allow-origin to let them, or with --url if that is its own", origin)
	}
	return nil
}

func hostname(hostPort string) string {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return strings.ToLower(host)
}

func (g *Gate) answersTo(host string) bool {
	return Loopback(host) || g.named != nil && g.named(host) ||
		slices.ContainsFunc(g.urls, func(u *url.URL) bool { return u.Hostname() == host })
}

// Base returns the URL at which the sender of r sees the server. A proxy's headers
// can only choose among the URLs that the server was given, so they need no trust.
func (g *Gate) Base(r *http.Request) *url.URL {
	for _, host := range []string{strings.ToLower(r.Header.Get("X-Forwarded-Host")), strings.ToLower(r.Host)} {
		for _, u := range g.urls {
			// A proxy may drop the port, or spell out the usual one.
			if origin, _ := parseOrigin(u.Scheme + "://" + host); origin == u.String() || host == u.Hostname() {
				return u
			}
		}
	}
	if r.TLS != nil {
		return &url.URL{Scheme: "https", Host: r.Host}
	}
	return &url.URL{Scheme: "http", Host: r.Host}
}

func (g *Gate) crossOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin != "" && origin != g.Base(r).String() && !slices.ContainsFunc(g.urls, func(u *url.URL) bool { return u.String() == origin })
}

// Share sets the CORS headers for a request that has passed [Gate.Screen], and
// reports whether that answers it. It never allows cookies.
func (g *Gate) Share(h http.Header, r *http.Request) (preflight bool) {
	h.Add("Vary", "Origin")
	if !g.crossOrigin(r) {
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
