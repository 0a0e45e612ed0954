package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reins/reins/internal/store"
)

func newGate(t *testing.T, urls ...string) *Gate {
	st, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "reins.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { st.Close() })
	g, err := New(Options{Store: st, Token: "token", URLs: urls})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func newLink(t *testing.T, g *Gate, exposed bool) string {
	link, err := g.Link(t.Context(), base, Caller{}, exposed)
	if err != nil {
		t.Fatal(err)
	}
	return link.URL
}

func proof(t *testing.T, g *Gate, r *http.Request) Proof {
	caller, err := g.Identify(r)
	if err != nil {
		t.Fatal(err)
	}
	return caller.Proof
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
			early, late := newLink(t, g, exposed), newLink(t, g, exposed)
			time.Sleep(life - time.Second)
			if _, err := visit(g, early); err != nil {
				t.Errorf("just before %v: %v", life, err)
			}
			time.Sleep(2 * time.Second)
			if _, err := visit(g, late); !errors.Is(err, ErrBadLink) {
				t.Errorf("just after %v: got %v, want ErrBadLink", life, err)
			}
		}
	})
}

func TestSafetyLoginsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(t)
		r, err := visit(g, newLink(t, g, false))
		if time.Sleep(loginLife - time.Second); err != nil || proof(t, g, r) != Browser {
			t.Fatalf("not logged in: %v", err)
		}
		if time.Sleep(time.Second); proof(t, g, r) != Anyone {
			t.Error("an old login still holds")
		}
	})
}

func TestSafetyOfManyWhoRaceForALinkOneGetsIn(t *testing.T) {
	g := newGate(t)
	link := newLink(t, g, false)
	var racing sync.WaitGroup
	var winners atomic.Int32
	for range 8 {
		racing.Go(func() {
			if _, err := visit(g, link); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, ErrBadLink) {
				t.Error(err)
			}
		})
	}
	if racing.Wait(); winners.Load() != 1 {
		t.Errorf("%d got in", winners.Load())
	}
}

func TestSafetyAProxyCanChooseOnlyAmongTheServersURLs(t *testing.T) {
	g := newGate(t, "HTTPS://Reins.Test:443/", "https://other.test:8443")
	for _, c := range []struct{ host, forwarded, want string }{
		{"reins.test", "", "https://reins.test"},
		{"REINS.test:443", "", "https://reins.test"},
		{"other.test", "", "https://other.test:8443"},
		{"127.0.0.1:7346", "other.test:8443", "https://other.test:8443"},
		{"127.0.0.1:7346", "evil.test", "http://127.0.0.1:7346"},
		{"reins.test:7346", "", "http://reins.test:7346"},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://"+c.host, nil)
		r.Header.Set("X-Forwarded-Host", c.forwarded)
		if got := g.Base(r).String(); got != c.want || g.Screen(r) != nil {
			t.Errorf("%+v: got %s and the problem %v", c, got, g.Screen(r))
		}
	}
}

func TestSafetyAForwardedRequestHasItsCallersRightsAndNoneOfItsSecrets(t *testing.T) {
	g := newGate(t)
	g.TrustPeers(func(_ context.Context, token string) (bool, error) { return token == "a-nodes", nil })
	ctx, done := g.Escort(t.Context(), Caller{Proof: Browser, Name: "wall", ReadOnly: true})
	defer done()
	r := httptest.NewRequestWithContext(ctx, http.MethodGet, base, nil)
	r.Header = http.Header{"Cookie": {"reins_1=secret"}, KeyHeader: {"secret"}, readOnlyHeader: {"false"}, nameHeader: {"secret"}}
	g.Forward(r, "a-nodes")
	if got, err := g.Identify(r); got != (Caller{Proof: Program, Name: "wall", ReadOnly: true, Peer: true}) || strings.Contains(fmt.Sprint(r.Header), "secret") {
		t.Errorf("got %+v, %v, with the headers %v", got, err, r.Header)
	}
	r.Header.Set("Authorization", "Bearer token")
	if got, err := g.Identify(r); got != (Caller{Proof: Program}) {
		t.Errorf("one who is no node took a name: got %+v, %v", got, err)
	}
}

func TestSafetyAnExposedLinkThatTwoHaveUsedLetsNeitherIn(t *testing.T) {
	g := newGate(t)
	link := newLink(t, g, true)
	first, err := visit(g, link)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := g.Login(httptest.NewRecorder(), first); !errors.Is(err, ErrBadLink) || proof(t, g, first) != Browser {
		t.Errorf("the same browser came again: got %v and caller %d, want it to keep its login", err, proof(t, g, first))
	}
	if _, err := visit(g, link); !errors.Is(err, ErrBadLink) || proof(t, g, first) != Anyone {
		t.Errorf("another came: got %v, and the first is caller %d", err, proof(t, g, first))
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
