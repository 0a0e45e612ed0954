//go:build !linux

package access

import "net/http"

// Conceal does nothing: this system shows no environment as a file.
func Conceal() error { return nil }

// anotherUser cannot tell on this system.
func anotherUser(*http.Request) bool { return false }
