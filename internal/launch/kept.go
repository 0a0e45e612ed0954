package launch

import (
	"slices"

	"github.com/reins/reins/driver"
)

// SkillDirs returns the folders where the harnesses keep skills.
func (r *Registry) SkillDirs() (dirs []string) {
	for _, name := range r.names {
		h := r.entries[name].harness
		if h == nil {
			continue
		}
		if keeper, ok := h.driver.Driver.(driver.SkillKeeper); ok {
			for _, dir := range keeper.SkillDirs(driver.Harness{Name: name, Env: h.environ()}) {
				if !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return dirs
}

// MCPServers returns those that the user has set up in the harness, if its driver can tell.
func (h *Harness) MCPServers() ([]driver.MCPServer, error) {
	if keeper, ok := h.driver.Driver.(driver.MCPKeeper); ok {
		return keeper.MCPServers(driver.Harness{Name: h.Name, Env: h.environ()})
	}
	return nil, nil
}
