// Package store keeps sessions, their logs and their queues in SQLite or PostgreSQL.
//
// Any process may read and may commit commands. Only a session's owner appends
// to its log, through a [Writer].
package store

import (
	"crypto/rand"
	"errors"
	"strings"
)

// ErrNotFound means that there is no such session, run, request or blob.
var ErrNotFound = errors.New("not found")

// A Store is safe for concurrent use.
type Store struct {
	db database
	pg *postgres // the same as db, or nil on SQLite
	// home is the id of the one that uses a shared store.
	home   string
	convoy convoy
}

// Shared reports whether the store is in PostgreSQL, where other machines may use it too.
func (s *Store) Shared() bool { return s.pg != nil }

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// NewID returns a random id that begins with prefix.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:14]) }
