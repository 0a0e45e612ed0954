// Package web holds the built web chat. Its source is in src, and its build is
// committed, so that installing Reins needs no Node.js.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Files returns the chat's files, with index.html at the top. The names of
// those under assets/ change with their content.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // fails only on a malformed name
	return files
}
