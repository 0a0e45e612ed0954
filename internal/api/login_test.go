//go:build unix

package api

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

type browser struct {
	cookie *http.Cookie
	key    string
}

func (b browser) page() []string { return []string{"Cookie", b.cookie.Name + "=" + b.cookie.Value} }
func (b browser) both() []string { return append(b.page(), access.KeyHeader, b.key) }

// link returns the request line of a new one.
func (r *rig) link() string {
	return "GET " + strings.TrimPrefix(ask[rest.Link](r, "POST /v1/links", "").URL, r.url)
}

func (r *rig) follow(link string, headers ...string) browser {
	r.t.Helper()
	p := r.send(r.request(link, "", headers...)).is(http.StatusSeeOther)
	cookie, err := http.ParseSetCookie(p.header.Get("Set-Cookie"))
	must(r.t, err)
	return browser{cookie, strings.TrimPrefix(p.header.Get("Location"), "/#key=")}
}

func (r *rig) logIn() browser { return r.follow(r.link()) }

func TestSafetyABrowserNeedsItsCookieAndItsKey(t *testing.T) {
	r := newRig(t)
	b, another := r.logIn(), r.logIn()
	if !b.cookie.HttpOnly || b.cookie.SameSite != http.SameSiteStrictMode || b.cookie.MaxAge <= 0 {
		t.Errorf("got the cookie %v, want a lasting one that is HttpOnly and strict", b.cookie)
	}
	r.send(r.request("GET /v1/server", "", b.both()...)).is(http.StatusOK)
	for _, half := range [][]string{
		b.page(), {access.KeyHeader, b.key}, append(b.page(), access.KeyHeader, another.key), {"Authorization", "Bearer " + b.key},
	} {
		r.send(r.request("GET /v1/server", "", half...)).fails(rest.Unauthorized)
		r.send(r.request("GET /metrics", "", half...)).fails(rest.Unauthorized)
	}
	r.send(r.request("POST /v1/links", "", b.both()...)).fails(rest.Forbidden)

	holds(t, r.send(r.request("POST /v1/logout", "", b.both()...)).is(http.StatusNoContent).header.Get("Set-Cookie"), "Max-Age=0")
	r.send(r.request("GET /v1/server", "", b.both()...)).fails(rest.Unauthorized)
	r.send(r.request("GET /", "", b.both()...)).fails(rest.Unauthorized)
	r.send(r.request("GET /v1/server", "", another.both()...)).is(http.StatusOK)
}

func TestSafetyALinkWorksOnce(t *testing.T) {
	r := newRig(t)
	link := r.link()
	r.send(r.request("HEAD"+strings.TrimPrefix(link, "GET"), "")).is(http.StatusUnauthorized)
	r.send(r.request(link, "", "Sec-Purpose", "prefetch;prerender")).is(http.StatusUnauthorized)
	b := r.follow(link)

	again := r.send(r.request(link, "", "Accept", "text/html")).is(http.StatusUnauthorized)
	holds(t, again.body, "has been used", "reins web")
	same(t, again.header.Get("Set-Cookie"), "")
	same(t, r.send(r.request(link, "", b.page()...)).is(http.StatusSeeOther).header.Get("Location"), "/")
	r.send(r.request("GET /v1/server", "", b.both()...)).is(http.StatusOK)
}

func TestALinkOnAnotherSiteLeadsToAPageOfOurs(t *testing.T) {
	r := newRig(t)
	p := r.send(r.request(r.link(), "", "Sec-Fetch-Site", "cross-site")).is(http.StatusOK)
	holds(t, p.header.Get("Refresh"), "0; url=/#key=")
	holds(t, p.header.Get("Set-Cookie"), "SameSite=Strict")
}

func TestSafetyALoginOutlastsTheServerAndLeavesNoSecret(t *testing.T) {
	first := newRig(t)
	link := first.link()
	b := first.follow(link)
	left := first.shut() + fmt.Sprint(testbed.Snapshot(t, first.ReinsHome))
	for _, secret := range []string{token, b.key, b.cookie.Value, strings.TrimPrefix(link, "GET /login?code=")} {
		if strings.Contains(left, secret) {
			t.Errorf("the log or the home has the secret %s", secret)
		}
	}
	second := serveBed(t, first.Bed)
	second.send(second.request("GET /v1/server", "", append(b.both(), "Host", strings.TrimPrefix(first.url, "http://"))...)).is(http.StatusOK)
}

func TestTheAppIsServedUnderItsPolicy(t *testing.T) {
	r := newRig(t)
	b := r.logIn()
	get := func(path string, headers ...string) reply {
		return r.send(r.request("GET "+path, "", append(b.page(), headers...)...))
	}
	for _, path := range []string{"/", "/s/ses_1", "/assets", "/../config.toml"} {
		p := get(path).is(http.StatusOK)
		same(t, p.body, "<p>the app")
		holds(t, p.header.Get("Content-Security-Policy"), "default-src 'self';", "frame-ancestors 'none'")
		get(path, "If-None-Match", p.header.Get("ETag")).is(http.StatusNotModified)
	}
	script := get("/assets/a-1.js", "Accept-Encoding", "identity").is(http.StatusOK)
	same(t, script.body, "script()")
	holds(t, script.header.Get("Content-Type")+script.header.Get("Cache-Control"), "javascript", "immutable")
	same(t, get("/assets/a-1.js", "Accept-Encoding", "br, gzip").header.Get("Content-Encoding"), "gzip")
	get("/assets/a-0.js").fails(rest.NotFound)
}

func TestSafetyABlobCannotRun(t *testing.T) {
	r := newRig(t)
	s := r.session()
	for _, c := range []struct{ claimed, data, served string }{
		{"text/html", "<html><script>alert(1)</script>", opaque},
		{"image/png", "<!doctype html><script>alert(1)</script>", opaque},
		{"image/svg+xml", `<?xml version="1.0"?><svg onload="alert(1)"/>`, opaque},
		{"image/svg+xml", `<svg onload="alert(1)"/>`, "text/plain; charset=utf-8"},
		{"", "\x89PNG\r\n\x1a\n\x00\xff", "image/png"},
	} {
		run := r.submit(s, "echo a", fmt.Sprintf(`"attachments":[{"name":"f","media_type":%q,"data":%q}]`, c.claimed, base64.StdEncoding.EncodeToString([]byte(c.data))))
		events := r.until("message.user", "GET "+run+"/events")
		blob := s + "/blobs/" + events[len(events)-1].Data.(event.MessageUser).Attachments[0].Blob

		p := r.call("GET "+blob+"?name="+url.QueryEscape("../a\"\r\nX-Set: é.html"), "").is(http.StatusOK)
		same(t, p.body, c.data)
		same(t, p.header.Get("Content-Type"), c.served)
		same(t, p.header.Get("X-Content-Type-Options"), "nosniff")
		holds(t, p.header.Get("Content-Security-Policy"), "sandbox")
		same(t, p.header.Get("Content-Disposition"), "attachment; filename*=utf-8''a%22%0D%0AX-Set%3A%20%C3%A9.html")
	}
}
