package access

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/reins/reins/internal/store"
)

const (
	// tokenPrefix also lets a scanner of secrets know one.
	tokenPrefix = "reins_nt_"
	// touchEvery keeps a busy token from making each request a write.
	touchEvery = time.Minute
)

// IsNamed reports whether a secret has the form of a named token.
func IsNamed(token string) bool { return strings.HasPrefix(token, tokenPrefix) }

// CreateToken returns the secret of a new named token, which is kept nowhere.
func CreateToken(ctx context.Context, st *store.Store, name string, readOnly bool) (secret string, _ error) {
	secret = tokenPrefix + rand.Text()
	return secret, st.AddToken(ctx, store.Token{Hash: hash(secret), Name: name, ReadOnly: readOnly, Created: time.Now()})
}

// Holder returns the caller that a named token makes.
func Holder(t store.Token) Caller {
	return Caller{Proof: Program, Name: t.Name, ReadOnly: t.ReadOnly, pass: pass{token: t.Hash}}
}

func (g *Gate) namedToken(ctx context.Context, secret string) (Caller, error) {
	t, err := g.store.Token(ctx, hash(secret))
	if errors.Is(err, store.ErrNotFound) {
		return Caller{}, nil
	} else if err != nil {
		return Caller{}, err
	}
	g.touch(ctx, t)
	return Holder(t), nil
}

func (g *Gate) touch(ctx context.Context, t store.Token) {
	if t.Hash != "" && time.Since(t.Used) > touchEvery {
		_ = g.store.TouchToken(ctx, t.Hash) // a full disk must not keep a reader out
	}
}
