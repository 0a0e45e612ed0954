package gemini

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var escapeSeparators = strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)

// mendTranscript respells a session's JSON lines so that they can be loaded.
// Gemini CLI writes U+2028 and U+2029 raw, reads them as line ends, and then
// silently drops the broken records.
func (s *setup) mendTranscript(session string) error {
	root := s.userPath("tmp")
	names, err := fs.Glob(os.DirFS(root), fmt.Sprintf("*/chats/session-*-%.8s.jsonl", session))
	if err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(root, name)
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		mended := escapeSeparators.Replace(string(content))
		if len(mended) == len(content) {
			continue
		}
		if err := os.WriteFile(path+".mended", []byte(mended), 0o600); err != nil {
			return err
		}
		if err := os.Rename(path+".mended", path); err != nil {
			return err
		}
	}
	return nil
}
