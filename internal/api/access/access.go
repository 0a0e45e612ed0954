// Package access decides who may use the server, which runs commands as the user.
//
// A program proves itself with a token: the server's own, or a named one of the
// store. A browser trades a one-time link for a cookie and a key, and needs both:
// the cookie alone is also sent to every other port of the host, and the key alone
// can be read by scripts.
package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/reins/reins/internal/store"
)

// KeyHeader carries a browser's key.
const KeyHeader = "Reins-Key"

// A Proof is as much as a request has shown.
type Proof int

// The proofs, each good for all that those before it are.
const (
	Anyone  Proof = iota
	Page          // has a login's cookie, which is good for the app's files
	Browser       // has its key too
	Program       // has a token
)

// A Caller is the sender of a request.
type Caller struct {
	Proof Proof
	// Name is that of its token, or of the one that its login was made from. A
	// server's own token has none.
	Name     string
	ReadOnly bool
	// Peer is set if another node has forwarded the request.
	Peer bool

	pass pass
}

// A pass is the hash under which the store keeps what lets a caller in, if it does.
type pass struct{ token, cookie string }

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// matches takes the same time wherever the secret is wrong, and however long it is.
func matches(secret, want string) bool {
	return subtle.ConstantTimeCompare([]byte(hash(secret)), []byte(want)) == 1
}

// Options configure a [Gate].
type Options struct {
	// Store has the named tokens and the logins.
	Store *store.Store
	// Token is the server's own, if it has one.
	Token string
	// Origins are those whose pages may use a token.
	Origins []string
	// URLs are those by which the server is reached, other than on loopback.
	URLs []string
	// Named, if set, knows more hosts that mean this server.
	Named func(host string) bool
}

// A Gate knows the server's secrets only as hashes.
type Gate struct {
	store   *store.Store
	token   string
	origins []string
	urls    []*url.URL
	named   func(host string) bool
	peers   func(ctx context.Context, token string) (bool, error)

	mu      sync.Mutex
	watches map[pass]*watch
}

// New returns a gate, or what is wrong with the options.
func New(opts Options) (*Gate, error) {
	if strings.ContainsFunc(opts.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token must be printable ASCII without spaces; set REINS_TOKEN to such a one, or unset it")
	}
	g := &Gate{store: opts.Store, named: opts.Named, watches: map[pass]*watch{}}
	if opts.Token != "" {
		g.token = hash(opts.Token)
	}
	for _, given := range opts.Origins {
		origin, ok := parseOrigin(given)
		if !ok {
			return nil, fmt.Errorf("%q is not an origin; name each one in full, as in http://localhost:5173", given)
		}
		g.origins = append(g.origins, origin)
	}
	for _, given := range opts.URLs {
		if err := g.AllowURL(given); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Identify says who has sent r. It fails only if the store does.
func (g *Gate) Identify(r *http.Request) (Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); strings.EqualFold(scheme, "Bearer") && token != "" {
		if caller, err := g.bearer(r, token); caller.Proof == Program || err != nil {
			return caller, err
		}
	}
	if g.crossOrigin(r) {
		return Caller{}, nil
	}
	return g.browser(r)
}

func (g *Gate) bearer(r *http.Request, token string) (Caller, error) {
	// A named token is never the server's own, so that it can be revoked whatever
	// REINS_TOKEN was when the server started.
	if IsNamed(token) {
		return g.namedToken(r.Context(), token)
	}
	if matches(token, g.token) {
		return Caller{Proof: Program}, nil
	}
	return g.peer(r, token)
}

type callerKey struct{}

// From returns the caller of a request that [Gate.Escort] has let in.
func From(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
