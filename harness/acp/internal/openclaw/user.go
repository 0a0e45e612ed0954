package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/titanous/json5"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
)

// A user is the user's own OpenClaw, which is only ever read.
type user struct {
	h           driver.Harness
	home, state string
	config      conf.Table
}

// locate finds the user's folders, and reads nothing.
func locate(h driver.Harness) *user {
	u := &user{h: h, home: vet.Home(h), config: conf.Table{}}
	u.home = u.expand(cmp.Or(h.Getenv("OPENCLAW_HOME"), u.home))
	name := ".openclaw"
	if profile := h.Getenv("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
		name += "-" + profile
	}
	u.state = u.expand(cmp.Or(h.Getenv("OPENCLAW_STATE_DIR"), filepath.Join(u.home, name)))
	return u
}

func readUser(h driver.Harness) (*user, error) {
	u := locate(h)
	path := u.expand(cmp.Or(h.Getenv("OPENCLAW_CONFIG_PATH"), filepath.Join(u.state, "openclaw.json")))
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return u, nil
	}
	config, err := readConfig(path, 0)
	if u.config = asTable(config); err == nil && u.config == nil {
		err = fmt.Errorf("%s holds no object", path)
	}
	if err != nil {
		return nil, &driver.Error{
			Code: event.CodeError, Err: fmt.Errorf("cannot read its config: %w", err),
			Fix: "Mend the file, or run `openclaw doctor`.",
		}
	}
	return u, nil
}

func (u *user) expand(path string) string {
	path = os.Expand(path, func(name string) string { return cmp.Or(u.h.Getenv(name), "$"+name) })
	if fspath.InHome(path) {
		return filepath.Join(u.home, path[1:])
	}
	return path
}

// maxIncludes is how deep OpenClaw lets them nest.
const maxIncludes = 10

func readConfig(path string, depth int) (config any, err error) {
	if depth > maxIncludes {
		return nil, fmt.Errorf("%s is included in a circle", path)
	}
	content, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	// The decoder takes a comment for unfinished unless a line ends after it.
	if err := json5.Unmarshal([]byte(content+"\n"), &config); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return include(config, filepath.Dir(path), depth)
}

// include replaces each $include in value by what its files hold.
func include(value any, dir string, depth int) (_ any, err error) {
	if list, ok := value.([]any); ok {
		for i := range list {
			if list[i], err = include(list[i], dir, depth); err != nil {
				return nil, err
			}
		}
	}
	t := asTable(value)
	files := conf.Texts(t["$include"])
	delete(t, "$include")
	for key := range t {
		if t[key], err = include(t[key], dir, depth); err != nil {
			return nil, err
		}
	}
	var included any
	for _, file := range files {
		file = fspath.From(dir, file)
		part, err := readConfig(file, depth+1)
		if err != nil {
			return nil, err
		}
		included = merge(included, part)
	}
	if files != nil && len(t) == 0 {
		return included, nil
	}
	return merge(included, value), nil
}

// agent returns the id and the settings of the user's default agent.
func (u *user) agent() (id string, settings table) {
	entries := u.config.Sub("agents.entries")
	ids := slices.Sorted(maps.Keys(entries))
	id = "main"
	if i := slices.IndexFunc(ids, func(id string) bool { return asTable(entries[id])["default"] == true }); i >= 0 {
		id = ids[i]
	} else if len(ids) > 0 && entries[id] == nil {
		id = ids[0]
	}
	return id, asTable(entries[id])
}

// setting returns the agent's own, or else the default for all agents.
func (u *user) setting(key string) any {
	if _, own := u.agent(); own[key] != nil {
		return own[key]
	}
	return u.config.Get("agents.defaults." + key)
}

// workspace is where the agent keeps its persona and its memory.
func (u *user) workspace() string {
	return u.expand(cmp.Or(text(u.setting("workspace")), u.h.Getenv("OPENCLAW_WORKSPACE_DIR"), filepath.Join(u.state, "workspace")))
}

// SkillDirs returns the folders of the user's skills, in OpenClaw's order.
func SkillDirs(h driver.Harness) []string {
	u, err := readUser(h)
	if err != nil { // a launch reports it
		u = locate(h)
	}
	shared := filepath.Join(".agents", "skills")
	dirs := []string{
		filepath.Join(u.workspace(), "skills"), filepath.Join(u.workspace(), shared),
		filepath.Join(vet.Home(h), shared), filepath.Join(u.state, "skills"),
	}
	for _, dir := range u.config.Texts("skills.load.extraDirs") {
		dirs = append(dirs, u.expand(dir))
	}
	return dirs
}
