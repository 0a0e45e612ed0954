package access

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/store"
)

// LoginPath is where a link leads.
const LoginPath = "/login"

// How long a link works, if it is shown to the user and if it is exposed, and the login that it makes.
const (
	linkLife    = 10 * time.Minute
	exposedLife = time.Minute
	loginLife   = 30 * 24 * time.Hour
)

// maxCookies bounds the look-ups that a request can ask for before it has proved anything.
const maxCookies = 8

// ErrBadLink means that a link logs nobody in.
var ErrBadLink = errors.New("this link has expired or has been used")

// Link returns a link to the server at base that logs one browser in, with the
// rights of its maker and for as long as they last. Any server on the store takes it.
//
// An exposed one is for a command line, where the machine's other users can read
// it. It is refused to them where the system says who connects. Elsewhere, its
// second use ends the login that the first made, as one of the two was a thief's.
func (g *Gate) Link(ctx context.Context, base string, maker Caller, exposed bool) (rest.Link, error) {
	code, expires := rand.Text(), time.Now().Add(linkLife)
	if exposed {
		expires = time.Now().Add(exposedLife)
	}
	err := g.store.AddLink(ctx, store.Link{Code: hash(code), Token: maker.pass.token, ReadOnly: maker.ReadOnly, Exposed: exposed}, expires)
	return rest.Link{URL: base + LoginPath + "?code=" + code, Expires: expires.UTC().Truncate(time.Second)}, err
}

// Login trades the code of a link for a cookie, which it sets, and a key.
func (g *Gate) Login(w http.ResponseWriter, r *http.Request) (key string, err error) {
	ctx := r.Context()
	l, err := g.store.Link(ctx, hash(r.URL.Query().Get("code")))
	switch {
	case errors.Is(err, store.ErrNotFound), l.Exposed && anotherUser(r):
		return "", ErrBadLink
	case err != nil:
		return "", err
	case l.Cookie != "" && l.Exposed && !slices.Contains(g.cookies(r), l.Cookie):
		return "", errors.Join(ErrBadLink, g.store.RemoveLogin(ctx, l.Cookie))
	case l.Cookie != "":
		return "", ErrBadLink
	}
	cookie, key := rand.Text(), rand.Text()
	if err := g.store.UseLink(ctx, l.Code, hash(cookie), hash(key), time.Now().Add(loginLife)); errors.Is(err, store.ErrNotFound) {
		return g.Login(w, r) // another was quicker, so this is a second use
	} else if err != nil {
		return "", err
	}
	if err := g.forget(r); err != nil {
		return "", err
	}
	http.SetCookie(w, g.cookie(r, cookie, int(loginLife.Seconds())))
	return key, nil
}

// Logout ends the login of the browser that has sent r, if it has one.
func (g *Gate) Logout(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, g.cookie(r, "", -1))
	return g.forget(r)
}

func (g *Gate) forget(r *http.Request) (err error) {
	for _, cookie := range g.cookies(r) {
		err = errors.Join(err, g.store.RemoveLogin(r.Context(), cookie))
	}
	return err
}

func (g *Gate) browser(r *http.Request) (caller Caller, _ error) {
	for _, cookie := range g.cookies(r) {
		login, err := g.store.Login(r.Context(), cookie)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return Caller{}, err
		}
		caller = Caller{Proof: Page, Name: login.Token.Name, ReadOnly: login.ReadOnly, pass: pass{cookie: cookie}}
		if matches(r.Header.Get(KeyHeader), login.Key) {
			caller.Proof = Browser
			g.touch(r.Context(), login.Token)
			break
		}
	}
	return caller, nil
}

func (g *Gate) cookies(r *http.Request) (hashes []string) {
	sent := r.CookiesNamed(g.cookie(r, "", 0).Name) // a page on another port may have added some
	// Those with longer paths come first, and ours has the shortest.
	for _, cookie := range sent[max(0, len(sent)-maxCookies):] {
		hashes = append(hashes, hash(cookie.Value))
	}
	return hashes
}

// cookie has the port in its name, or two servers would replace each other's. Over
// TLS, its prefix keeps other hosts of the domain, and plain HTTP, from setting it.
func (g *Gate) cookie(r *http.Request, value string, maxAge int) *http.Cookie {
	base := g.Base(r)
	c := &http.Cookie{Name: "reins_" + base.Port(), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if base.Scheme == "https" {
		c.Name, c.Secure = "__Host-"+c.Name, true
	}
	return c
}
