// Package launch knows the configured harnesses: where each one's program is,
// what environment it gets, and what to tell a person when it fails.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/phrase"
)

// A Registry holds the harnesses of one runtime. Define them before any other use.
type Registry struct {
	env []string
	// tokens are the variables that have been taken out of env.
	tokens  []string
	dataDir string
	// state holds a folder for each driver.
	state   string
	drivers map[string]*served
	entries map[string]entry
	names   []string
}

type entry struct {
	harness *Harness
	err     error
}

// served is a driver with what belongs to it for the life of the runtime.
type served struct {
	driver.Driver
	about driver.Description
	scope driver.Scope
}

// NewRegistry returns a registry with the built-in harness of each driver that has one.
func NewRegistry(drivers []driver.Driver, env []string, dataDir string) (*Registry, error) {
	r := &Registry{env: env, dataDir: dataDir, drivers: map[string]*served{}, entries: map[string]entry{}}
	r.KeepStateIn(filepath.Join(dataDir, "drivers"))
	for _, d := range drivers {
		about := d.Describe()
		if r.drivers[about.Name] != nil {
			return nil, fmt.Errorf("two drivers are named %q; keep one", about.Name)
		}
		r.drivers[about.Name] = &served{Driver: d, about: about}
		if len(about.Command) > 0 || about.Service && !about.Remote {
			r.add(about.Name, config.Harness{}, r.drivers[about.Name])
		}
	}
	return r, nil
}

// A DefinitionError says which key of a harness's definition is wrong.
type DefinitionError struct{ Key, Problem string }

func (e *DefinitionError) Error() string { return e.Problem }

// Define adds a harness, or replaces the one of that name.
func (r *Registry) Define(name string, def config.Harness) *DefinitionError {
	r.withhold(def.Remote.TokenEnv)
	d := r.drivers[cmp.Or(def.Driver, name)]
	known := slices.Sorted(maps.Keys(r.drivers))
	switch {
	case d == nil && def.Driver == "":
		return &DefinitionError{"driver", fmt.Sprintf("harness %q is not built in, so it needs a driver%s", name, hint(name, known))}
	case d == nil:
		return &DefinitionError{"driver", fmt.Sprintf("unknown driver %q%s", def.Driver, hint(def.Driver, known))}
	}
	if err := checkRemote(name, def, d.about); err != nil {
		return err
	}
	switch {
	case d.about.Service && len(def.Command) > 0:
		return &DefinitionError{"command", fmt.Sprintf("harness %q runs by itself, so it takes no command", name)}
	case !d.about.Service && len(def.Command) == 0 && len(d.about.Command) == 0:
		return &DefinitionError{"command", fmt.Sprintf(`harness %q needs a command, such as ["my-agent", "--acp"]`, name)}
	}
	r.add(name, def, d)
	return nil
}

func (r *Registry) add(name string, def config.Harness, d *served) {
	r.put(name, entry{harness: &Harness{Name: name, About: d.about, Definition: def, driver: d, registry: r}})
}

// Configure defines the harnesses of a file. One that is wrong is listed, and only
// its own use fails: an embedder with few drivers shares a config written for all.
func (r *Registry) Configure(file *config.File) {
	for _, name := range slices.Sorted(maps.Keys(file.Harness)) {
		if err := r.Define(name, file.Harness[name]); err != nil {
			r.put(name, entry{err: file.Errorf([]string{"harness", name, err.Key}, "%w", err)})
		}
	}
}

// KeepStateIn has drivers keep their files in dir, in place of the data folder.
func (r *Registry) KeepStateIn(dir string) { r.state = dir }

func (r *Registry) put(name string, e entry) {
	if _, known := r.entries[name]; !known {
		r.names = append(r.names, name)
	}
	r.entries[name] = e
}

// Get returns the harness of that name.
func (r *Registry) Get(name string) (*Harness, error) {
	if e, known := r.entries[name]; known {
		return e.harness, e.err
	}
	return nil, fmt.Errorf("unknown harness %q%s", name, hint(name, r.names))
}

// Names lists the harnesses, built-in ones first.
func (r *Registry) Names() []string { return slices.Clone(r.names) }

// Close releases what drivers have acquired for all their sessions.
func (r *Registry) Close(ctx context.Context) (err error) {
	for _, d := range r.drivers {
		err = cmp.Or(err, d.scope.Close(ctx))
	}
	return err
}

// InstallRoot returns where our own copies of harnesses go in a data folder.
func InstallRoot(dataDir string) string { return filepath.Join(dataDir, "harnesses") }

func hint(word string, known []string) string {
	if len(known) == 0 {
		return "; the runtime was opened with no drivers"
	}
	return "; " + phrase.Suggest(word, known, "there are "+strings.Join(known, ", "))
}
