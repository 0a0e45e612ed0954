package store

import (
	"context"
	"time"
)

// A Token is a named secret that lets a program use any server on this store.
type Token struct {
	Hash     string    `json:"-"`
	Name     string    `json:"name"`
	ReadOnly bool      `json:"read_only"`
	Created  time.Time `json:"created"`
	Used     time.Time `json:"used,omitzero"`
}

// AddToken returns [ErrNameTaken] if a token has that name.
func (s *Store) AddToken(ctx context.Context, t Token) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNameTaken, `INSERT INTO tokens (hash, name, read_only, created) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			t.Hash, t.Name, t.ReadOnly, t.Created.UnixMicro())
	})
}

// Tokens returns them all, by name.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) { return s.tokens(ctx, `ORDER BY name`) }

// Token finds one by its hash.
func (s *Store) Token(ctx context.Context, hash string) (Token, error) {
	return first(s.tokens(ctx, `WHERE hash = $1`, hash))
}

func (s *Store) tokens(ctx context.Context, clause string, args ...any) ([]Token, error) {
	var t Token
	var created, used int64
	tokens := []Token{}
	err := each(ctx, s.db, []any{&t.Hash, &t.Name, &t.ReadOnly, &created, &used}, func() bool {
		if t.Created, t.Used = time.UnixMicro(created), (time.Time{}); used != 0 {
			t.Used = time.UnixMicro(used)
		}
		tokens = append(tokens, t)
		return true
	}, `SELECT hash, name, read_only, created, used FROM tokens `+clause, args...)
	return tokens, err
}

// TouchToken notes that a token is in use.
func (s *Store) TouchToken(ctx context.Context, hash string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`UPDATE tokens SET used = $2 WHERE hash = $1`, hash, time.Now().UnixMicro()) })
}

// RemoveToken takes the links and logins that were made from it too.
func (s *Store) RemoveToken(ctx context.Context, hash string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`DELETE FROM tokens WHERE hash = $1`, hash) })
}

// A Link lets one browser log in. Its code, token and cookie are hashes.
type Link struct {
	Code string
	// Token is empty unless a named one made the link.
	Token             string
	ReadOnly, Exposed bool
	// Cookie is set once the link has been used.
	Cookie string
}

// AddLink also forgets the links and logins that have expired.
func (s *Store) AddLink(ctx context.Context, l Link, expires time.Time) error {
	return s.write(ctx, func(tx *batch) {
		tx.forgetExpired()
		tx.exec(`INSERT INTO links (code, token, read_only, expires, exposed) VALUES ($1, NULLIF($2, ''), $3, $4, $5)`,
			l.Code, l.Token, l.ReadOnly, expires.UnixMicro(), l.Exposed)
	})
}

func (b *batch) forgetExpired() {
	now := time.Now().UnixMicro()
	b.exec(`DELETE FROM links WHERE expires <= $1`, now)
	b.exec(`DELETE FROM logins WHERE expires <= $1`, now)
}

// Link finds one that has not expired.
func (s *Store) Link(ctx context.Context, code string) (Link, error) {
	return first(all(ctx, s.db, func(l *Link) []any { return []any{&l.Code, &l.Token, &l.ReadOnly, &l.Exposed, &l.Cookie} },
		`SELECT code, COALESCE(token, ''), read_only, exposed, cookie FROM links WHERE code = $1 AND expires > $2`, code, time.Now().UnixMicro()))
}

// UseLink makes a login with the link's rights. It returns [ErrNotFound] to all but the first.
func (s *Store) UseLink(ctx context.Context, code, cookie, key string, expires time.Time) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNotFound, `UPDATE links SET cookie = $2 WHERE code = $1 AND cookie = ''`, code, cookie)
		tx.exec(`INSERT INTO logins (cookie, key, token, read_only, expires)
			SELECT cookie, CAST($2 AS TEXT), token, read_only, CAST($3 AS BIGINT) FROM links WHERE code = $1`, code, key, expires.UnixMicro())
	})
}

// A Login is a browser's. Its key is a hash.
type Login struct {
	Key      string
	ReadOnly bool
	// Token is the named one that it was made from, if any.
	Token Token
}

// Login finds one that has not expired, by the hash of its cookie.
func (s *Store) Login(ctx context.Context, cookie string) (Login, error) {
	var token string
	login, err := first(all(ctx, s.db, func(l *Login) []any { return []any{&l.Key, &l.ReadOnly, &token} },
		`SELECT key, read_only, COALESCE(token, '') FROM logins WHERE cookie = $1 AND expires > $2`, cookie, time.Now().UnixMicro()))
	if token != "" {
		login.Token, err = s.Token(ctx, token)
	}
	return login, err
}

// RemoveLogin ends one, if it is there.
func (s *Store) RemoveLogin(ctx context.Context, cookie string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`DELETE FROM logins WHERE cookie = $1`, cookie) })
}

// RemoveLogins ends them all, with the links that would make more, and returns how many there were.
func (s *Store) RemoveLogins(ctx context.Context) (ended int64, err error) {
	err = s.write(ctx, func(tx *batch) {
		tx.forgetExpired()
		tx.exec(`DELETE FROM links`)
		ended = tx.count(`DELETE FROM logins`)
	})
	return ended, err
}
