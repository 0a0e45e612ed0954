package gemini

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// writeHome makes a home of links to the user's, but with our settings. Gemini
// CLI takes settings from no argument, and from no other file unless root owns it.
func (s *setup) writeHome(home string) error {
	own := filepath.Join(home, ".gemini")
	// Sessions are kept in tmp, and must outlive this home.
	for _, dir := range []string{own, s.userPath("tmp")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	files := map[string]settings{"settings.json": s.user}
	if s.hub != nil && s.disabledServers()[s.hub.Name] { // the user meant another server of that name
		files[enablementFile], _ = readSettings(s.userPath(enablementFile))
		delete(files[enablementFile], s.hub.Name)
	}
	for name, values := range files {
		content, err := json.Marshal(values)
		if err != nil {
			return fmt.Errorf("options: %w", err)
		}
		if err := os.WriteFile(filepath.Join(own, name), content, 0o600); err != nil {
			return err
		}
	}

	if s.cfg.NoUserConfig {
		return link(s.userPath(""), own, func(name string) bool {
			return slices.Contains([]string{
				"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env",
				"tmp", "projects.json", "installation_id",
			}, name)
		})
	}
	if err := link(s.userPath(""), own, func(name string) bool { return files[name] == nil }); err != nil {
		return err
	}
	// Paths in settings may start with "~".
	return link(s.home, home, func(name string) bool { return name != ".gemini" })
}

func link(from, to string, wanted func(name string) bool) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// A lock is another process's, and a link to it would never go away.
		if name := entry.Name(); wanted(name) && filepath.Ext(name) != ".lock" {
			if err := os.Symlink(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return unsupported("Allow symbolic links in Reins's data folder; on Windows, turn on Developer Mode.",
					"needs links to its user's files: %w", err)
			}
		}
	}
	return nil
}
