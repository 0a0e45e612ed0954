package harness

import (
	"embed"
	"io/fs"
)

//go:embed evidence
var evidence embed.FS

// Evidence returns what the conformance suite found on the pinned harnesses, as
// NAME.json for each driver that has any. docs/probe.md describes the files.
func Evidence() fs.FS {
	files, _ := fs.Sub(evidence, "evidence") // the name is valid
	return files
}
