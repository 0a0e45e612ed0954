package policy

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// An address is a URL in the one spelling that rules compare, or a rule's
// pattern for one. Parts that were not written are empty.
type address struct{ scheme, host, port, path string }

// parseURL refuses any URL that another parser might take to another place.
func parseURL(text string) (address, bool) {
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, `\`) || slices.Contains(strings.Split(u.Path, "/"), "..") {
		return address{}, false
	}
	a := address{
		scheme: u.Scheme,
		host:   strings.TrimSuffix(strings.ToLower(u.Hostname()), "."),
		port:   u.Port(),
		path:   path.Clean("/" + u.Path),
	}
	if ip, err := netip.ParseAddr(a.host); err == nil {
		a.host = ip.Unmap().String()
	} else if last := a.host[strings.LastIndexByte(a.host, '.')+1:]; last == "" || isNumber(last) ||
		strings.HasPrefix(last, "0x") || strings.Trim(a.host, "abcdefghijklmnopqrstuvwxyz0123456789-_.*") != "" {
		return address{}, false
	}
	return a, !strings.HasPrefix(a.port, "0")
}

func parseURLPattern(pattern string) (address, error) {
	if strings.ContainsAny(pattern, "?#@") {
		return address{}, errors.New("it cannot hold a user, a query or a fragment: end it after the path")
	}
	if !strings.Contains(pattern, "://") {
		pattern = "//" + pattern
	}
	a, ok := parseURL(pattern)
	if !ok || a.host != "*" && strings.Contains(strings.TrimPrefix(a.host, "*."), "*") {
		return address{}, errors.New("write a host or a URL in ASCII, such as example.com, *.example.com or https://example.com/docs")
	}
	return a, nil
}

// origin returns the pattern for a's scheme, host and port.
func (a address) origin() string {
	return a.scheme + "://" + strings.TrimSuffix(net.JoinHostPort(a.host, a.port), ":")
}

func (a address) effectivePort() string {
	return cmp.Or(a.port, map[string]string{"http": "80", "https": "443"}[a.scheme])
}

// reaches reports whether a is at the pattern's host, port and path, or below it.
func (a address) reaches(pattern address) bool {
	folder := strings.TrimSuffix(pattern.path, "/") + "/*"
	return starred(pattern.host).covers(glob(a.host)) &&
		(pattern.port == "" || pattern.port == a.effectivePort()) &&
		(starred(pattern.path).covers(glob(a.path+"/")) || starred(folder).covers(glob(a.path+"/")))
}

func allowsURL(pattern, text string) bool {
	allowed, err := parseURLPattern(pattern)
	a, ok := parseURL(text)
	if err != nil || !ok || !a.reaches(allowed) {
		return false
	}
	if allowed.scheme == "" {
		return a.scheme == "http" || a.scheme == "https"
	}
	return a.scheme == allowed.scheme && a.effectivePort() == allowed.effectivePort()
}

// deniesURL ignores the scheme, and the letter case of the path.
func deniesURL(pattern, text string) bool {
	denied, err := parseURLPattern(strings.ToLower(pattern))
	a, ok := parseURL(text)
	a.path = strings.ToLower(a.path)
	return err != nil || !ok || a.reaches(denied)
}
