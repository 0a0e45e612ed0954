package access

import (
	"crypto/rand"
	"errors"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/reins/reins/internal/api/rest"
)

// LoginPath is where a link leads.
const LoginPath = "/login"

// How long a link works, if it is shown to the user and if it is exposed.
const (
	linkLife    = 10 * time.Minute
	exposedLife = time.Minute
)

// ErrBadLink means that a link logs nobody in.
var ErrBadLink = errors.New("this link has expired or has been used")

type link struct {
	expires time.Time
	exposed bool
	// login is the hash of the cookie that it was traded for.
	login *digest
}

// Link returns a link to the server at base that logs one browser in.
//
// An exposed one is for a command line, where the machine's other users can read
// it. It is refused to them where the system says who connects. Elsewhere, its
// second use ends the login that the first made, as one of the two was a thief's.
func (g *Gate) Link(base string, exposed bool) rest.Link {
	code, now := rand.Text(), time.Now()
	l := &link{expires: now.Add(linkLife), exposed: exposed}
	if exposed {
		l.expires = now.Add(exposedLife)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.links, func(_ digest, old *link) bool { return now.After(old.expires) })
	g.links[hash(code)] = l
	return rest.Link{URL: base + LoginPath + "?code=" + code, Expires: l.expires.UTC().Truncate(time.Second)}
}

// Login trades the code of a link for a cookie, which it sets, and a key.
func (g *Gate) Login(w http.ResponseWriter, r *http.Request) (key string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	l := g.links[hash(r.URL.Query().Get("code"))]
	switch {
	case l == nil, time.Now().After(l.expires), l.exposed && anotherUser(r):
		return "", ErrBadLink
	case l.login != nil && l.exposed && !slices.Contains(cookies(r), *l.login):
		return "", errors.Join(ErrBadLink, g.logins.remove(*l.login))
	case l.login != nil:
		return "", ErrBadLink
	}
	cookie, key := rand.Text(), rand.Text()
	if err := errors.Join(g.forget(r), g.logins.add(hash(cookie), hash(key))); err != nil {
		return "", err
	}
	l.login = new(hash(cookie))
	setCookie(w, r, cookie, int(loginLife.Seconds()))
	return key, nil
}

// Logout ends the login of the browser that has sent r, if it has one.
func (g *Gate) Logout(w http.ResponseWriter, r *http.Request) error {
	setCookie(w, r, "", -1)
	return g.forget(r)
}

func (g *Gate) forget(r *http.Request) (err error) {
	for _, cookie := range cookies(r) {
		err = errors.Join(err, g.logins.remove(cookie))
	}
	return err
}

func cookies(r *http.Request) (hashes []digest) {
	for _, cookie := range r.CookiesNamed(cookieName(r)) { // a page on another port may have added one
		hashes = append(hashes, hash(cookie.Value))
	}
	return hashes
}

// cookieName has the port in it, or two servers would replace each other's cookie.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "reins_" + port
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
}
