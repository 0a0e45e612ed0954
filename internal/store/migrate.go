package store

import (
	"embed"
	"errors"
	"io/fs"
	"strconv"
)

// Version N of the schema is made by NNN.sql, and then by NNN.sqlite.sql or
// NNN.postgres.sql. Any of them may be missing.
//
//go:embed migrations
var migrations embed.FS

var errNewer = errors.New("written by a newer Reins; upgrade this one")

func latestVersion() int {
	files, _ := migrations.ReadDir("migrations") // they are embedded, and sorted
	version, _ := strconv.Atoi(files[len(files)-1].Name()[:3])
	return version
}

// migration returns the script that takes a database of a dialect from the
// version applied to the latest. It is empty if there is nothing to do.
func migration(dialect string, applied int) (script string, latest int, err error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return "", 0, err
	}
	for _, file := range files {
		number := file.Name()[:3]
		version, err := strconv.Atoi(number)
		if err != nil {
			return "", 0, err
		}
		if version > max(applied, latest) {
			for _, name := range []string{number, number + "." + dialect} {
				text, err := migrations.ReadFile("migrations/" + name + ".sql")
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return "", 0, err
				}
				script += string(text) + "\n"
			}
		}
		latest = version
	}
	if applied > latest {
		return "", 0, errNewer
	}
	return script, latest, nil
}
