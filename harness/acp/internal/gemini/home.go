package gemini

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/acp/internal/shadow"
)

// writeHome makes a home of links to the user's, but with our settings. Gemini
// CLI takes settings from no argument, and from no other file unless root owns it.
func (s *setup) writeHome(home string) (err error) {
	own := shadow.Home{Real: s.userPath(""), Files: map[string][]byte{}, State: []string{"tmp"}, Shows: s.shows}
	files := map[string]conf.Table{"settings.json": s.user}
	if s.hub != nil && s.disabledServers()[s.hub.Name] { // the user meant another server of that name
		files[enablementFile], _ = readSettings(s.userPath(enablementFile))
		delete(files[enablementFile], s.hub.Name)
	}
	for name, values := range files {
		if own.Files[name], err = json.Marshal(values); err != nil {
			return fmt.Errorf("options: %w", err)
		}
	}
	if err := own.Fill(filepath.Join(home, ".gemini")); err != nil || s.cfg.NoUserConfig {
		return err
	}
	// Paths in settings may start with "~".
	return shadow.Home{Real: s.home, Shows: s.shows}.Fill(home)
}

func (s *setup) shows(name string) bool {
	return !s.cfg.NoUserConfig || slices.Contains([]string{
		"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env", "projects.json", "installation_id",
	}, name)
}
