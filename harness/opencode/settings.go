package opencode

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

// A table is OpenCode's config, or a part of it.
type table = map[string]any

// A layer is one config file.
type layer struct {
	path     string
	settings table
}

func xdgDir(h driver.Harness, variable, fallback string) string {
	return filepath.Join(cmp.Or(h.Getenv(variable), filepath.Join(vet.Home(h), fallback)), "opencode")
}

func configDir(h driver.Harness) string { return xdgDir(h, "XDG_CONFIG_HOME", ".config") }
func dataDir(h driver.Harness) string   { return xdgDir(h, "XDG_DATA_HOME", ".local/share") }

// configDirs returns the user's folders of config, plugins and skills.
func configDirs(h driver.Harness) []string {
	dirs := []string{configDir(h), filepath.Join(vet.Home(h), ".opencode")}
	if dir := h.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		dirs = append(dirs, dir)
	}
	return dirs
}

func configFiles(dir string) []string {
	return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
}

// userFiles returns where the user's config may be, the weakest first.
func userFiles(h driver.Harness) []string {
	paths := append([]string{filepath.Join(configDir(h), "config.json")}, configFiles(configDir(h))...)
	if path := h.Getenv("OPENCODE_CONFIG"); path != "" {
		paths = append(paths, path)
	}
	for _, dir := range configDirs(h)[1:] {
		paths = append(paths, configFiles(dir)...)
	}
	return paths
}

// readLayers returns the files that have settings. After an error it goes on.
func readLayers(paths []string) (layers []layer, err error) {
	for _, path := range paths {
		l := layer{path: path}
		if err = cmp.Or(err, vet.ReadJSON(path, &l.settings)); l.settings != nil {
			layers = append(layers, l)
		}
	}
	return layers, err
}

func flatten(layers []layer) (settings table) {
	for _, l := range layers {
		settings = merge(settings, l.settings)
	}
	delete(settings, "$schema")
	return settings
}

// merge returns top laid over base, table by table. It changes neither.
func merge(base, top table) table {
	merged := make(table, len(base)+len(top))
	maps.Copy(merged, base)
	for key, value := range top {
		if inner, ok := value.(table); ok {
			value = merge(section(base, key), inner)
		}
		merged[key] = value
	}
	return merged
}

// section returns the table at that path, or nil.
func section(t table, path ...string) table {
	for _, key := range path {
		t, _ = t[key].(table)
	}
	return t
}

func isSet(h driver.Harness, flag string) bool {
	return slices.Contains([]string{"1", "true"}, strings.ToLower(h.Getenv(flag)))
}
