package lease

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/textfile"
)

const homeFile = "home-id"

// HasHomeID reports whether the home whose data is in that folder has ever used a shared database.
func HasHomeID(dataDir string) bool {
	_, err := os.Stat(filepath.Join(dataDir, homeFile))
	return err == nil
}

// HomeID returns the id of the home whose data is in that folder, and gives it one at first.
func HomeID(dataDir string) (string, error) {
	path := filepath.Join(dataDir, homeFile)
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w; remove it to make this a new home", path, err)
	}
	if id := strings.TrimSpace(text); id != "" {
		return id, nil
	}
	id := store.NewID("home")
	return id, os.WriteFile(path, []byte(id+"\n"), 0o600)
}
