package compat

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/testbed/promise"
)

func TestPromisesOfConfig(t *testing.T) {
	t.Parallel()
	configKeys(configReader(t), harness.All()).Keep(t, "testdata/config.txt")
}

func TestBreaksOfConfigAreCaught(t *testing.T) {
	t.Parallel()
	read, drivers := configReader(t), harness.All()
	forgetful := func(line string) string { return strings.Replace(read(line), "grace, ", "", 1) }
	promise.WantBreak(t, configKeys(read, drivers), configKeys(forgetful, drivers), "gone: limits.grace")
	promise.WantBreak(t, configKeys(read, drivers), configKeys(read, drivers[1:]), "gone: driver")
}

// configReader returns a function that tells what is wrong with a config of one line.
func configReader(t *testing.T) func(line string) string {
	dir := t.TempDir()
	return func(line string) string {
		check(os.WriteFile(filepath.Join(dir, "config.toml"), []byte(line), 0o600))
		_, err := config.Load(dir)
		return fmt.Sprint(err)
	}
}

// configKeys learns the keys and their types as a user would, from what is refused.
func configKeys(read func(line string) string, drivers []driver.Driver) promise.Set {
	const stranger, date = "ANY_NAME_AT_ALL", " = 2000-01-01"
	set := promise.Set{}
	var explore func(table string)
	explore = func(table string) {
		keys := []string{stranger}
		if _, list, fixed := strings.Cut(read(table+stranger+date), "the keys here are "); fixed {
			keys = strings.Split(list, ", ")
		}
		for _, key := range keys {
			kind := "anything"
			for _, sample := range [][2]string{{"table", "{}"}, {"list", "[]"}, {"text", `"x"`}, {"number", "1"}, {"boolean", "true"}} {
				if strings.Contains(read(table+key+date), ": found ") && !strings.Contains(read(table+key+" = "+sample[1]), ": found ") {
					kind = sample[0]
					break
				}
			}
			if set.Add("%s %s", strings.ReplaceAll(table+key, stranger, "*"), kind); kind == "table" {
				explore(table + key + ".")
			}
		}
	}
	explore("")
	for _, d := range drivers {
		set.Add("driver %s", d.Describe().Name)
	}
	return set
}

// A test of package spec keeps the schema true.
func TestPromisesOfFlowFiles(t *testing.T) {
	var file schema
	check(json.Unmarshal(must(fs.ReadFile(repository, "docs/flow.schema.json")), &file))
	keys := side{promise.Set{}, true, file.Definitions}
	keys.describe("flow", &file)
	keys.Keep(t, "testdata/flow.txt")
}
