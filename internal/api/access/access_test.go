package access

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func newGate(t *testing.T) *Gate {
	g, err := New("token", nil, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// visit follows a link, and returns a request of the browser that did.
func visit(g *Gate, link string) (*http.Request, error) {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, link, nil)
	key, err := g.Login(w, r)
	r.Header.Set(KeyHeader, key)
	for _, cookie := range w.Result().Cookies() {
		r.AddCookie(cookie)
	}
	return r, err
}

const base = "http://localhost:1"

func TestSafetyLinksExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(t)
		for exposed, life := range map[bool]time.Duration{false: linkLife, true: exposedLife} {
			early, late := g.Link(base, exposed), g.Link(base, exposed)
			time.Sleep(life - time.Second)
			if _, err := visit(g, early.URL); err != nil {
				t.Errorf("just before %v: %v", life, err)
			}
			time.Sleep(2 * time.Second)
			if _, err := visit(g, late.URL); !errors.Is(err, ErrBadLink) {
				t.Errorf("just after %v: got %v, want ErrBadLink", life, err)
			}
		}
	})
}

func TestSafetyLoginsExpire(t *testing.T) {
	g := newGate(t)
	r, err := visit(g, g.Link(base, false).URL)
	if err != nil || g.Identify(r) != Browser {
		t.Fatalf("not logged in: %v", err)
	}
	file, then := g.logins.path(cookies(r)[0]), time.Now().Add(-loginLife)
	if err := os.Chtimes(file, then, then); err != nil {
		t.Fatal(err)
	}
	if got := g.Identify(r); got != Anyone {
		t.Errorf("got caller %d for an old login", got)
	}
	_, _ = visit(g, g.Link(base, false).URL)
	if _, err := os.Stat(file); err == nil {
		t.Error("the old login's file is still there after a new one")
	}
}

func TestSafetyAnExposedLinkThatTwoHaveUsedLetsNeitherIn(t *testing.T) {
	g := newGate(t)
	link := g.Link(base, true).URL
	first, err := visit(g, link)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := g.Login(httptest.NewRecorder(), first); !errors.Is(err, ErrBadLink) || g.Identify(first) != Browser {
		t.Errorf("the same browser came again: got %v and caller %d, want it to keep its login", err, g.Identify(first))
	}
	if _, err := visit(g, link); !errors.Is(err, ErrBadLink) || g.Identify(first) != Anyone {
		t.Errorf("another came: got %v, and the first is caller %d", err, g.Identify(first))
	}
}

func TestOriginsAreTakenAsBrowsersSendThem(t *testing.T) {
	for given, want := range map[string]string{
		"http://localhost:5173/": "http://localhost:5173", "HTTPS://App.Test:443": "https://app.test", "tauri://localhost": "tauri://localhost",
		"*": "", "null": "", "": "", "localhost:5173": "", "https://*.a.test": "", "http://a.test/path": "", "http://u@a.test": "",
	} {
		if got, ok := parseOrigin(given); got != want || ok != (want != "") {
			t.Errorf("parseOrigin(%q) = %q, %v; want %q", given, got, ok, want)
		}
	}
}
