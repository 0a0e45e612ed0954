package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// pinsFile lists the states that a shared database may hold, since a prune on
// the home's own store cannot ask it.
const pinsFile = "pins"

// Pin has [Store.Prune] spare the states that held returns, in place of those pinned before.
func (s Store) Pin(ctx context.Context, name string, held func() ([]State, error)) error {
	home := s.home(name)
	return hold(ctx, home, func() error {
		states, err := held()
		if err != nil {
			return err
		}
		path := filepath.Join(home, pinsFile)
		if err := os.WriteFile(path+".new", lines(states), 0o600); errors.Is(err, fs.ErrNotExist) {
			return nil // this home has none of its checkpoints
		} else if err != nil {
			return err
		}
		return os.Rename(path+".new", path)
	})
}

// Names returns those of the repositories that have checkpoints.
func (s Store) Names() (names []string, _ error) {
	entries, err := os.ReadDir(s.home(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// pin adds states that have just been made, if they are for a shared database.
func (r *Repo) pin(states ...State) error {
	if !r.store.Shared {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(r.home, pinsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines(states))
	return errors.Join(err, file.Close())
}

func pinned(home string) (states []State, _ error) {
	text, err := os.ReadFile(filepath.Join(home, pinsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for id := range strings.FieldsSeq(string(text)) {
		states = append(states, State(id))
	}
	return states, err
}

func lines(states []State) (text []byte) {
	for _, state := range states {
		text = append(append(text, state...), '\n')
	}
	return text
}
