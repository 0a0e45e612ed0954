package qwen

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/gemini"
)

func runtimeDir(h driver.Harness) string { return cmp.Or(h.Getenv("QWEN_RUNTIME_DIR"), home(h)) }

// OutputDir is where it leaves long output from this workspace for its model to read.
func OutputDir(cfg driver.Config) string {
	return filepath.Join(runtimeDir(cfg.Harness), "tmp", fmt.Sprintf("%x", sha256.Sum256([]byte(cfg.Dir))))
}

// MendTranscript respells a session's JSON lines so that it can be forked. Qwen
// Code writes U+2028 and U+2029 raw, but takes them for line ends when it forks,
// and then silently drops all that came before.
func MendTranscript(h driver.Harness, session string) (err error) {
	for _, path := range transcripts(h, session) {
		err = errors.Join(err, gemini.MendLines(path))
	}
	return err
}

func transcripts(h driver.Harness, session string) []string {
	root := filepath.Join(runtimeDir(h), "projects")
	paths, _ := fs.Glob(os.DirFS(root), "*/chats/"+session+".jsonl") // no session has an id that is a bad pattern
	for i, name := range paths {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}
