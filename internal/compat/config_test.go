package compat

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/expert"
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

// The keys are learnt from what is refused, as those of config are.
func TestPromisesOfExpertsAndTeams(t *testing.T) {
	set := promise.Set{}
	for _, kind := range []string{"expert", "team"} {
		root := t.TempDir()
		check(os.CopyFS(root, files(kind+"s/a.md", "---\nstranger: x\n---\nWork.")))
		refusal := expert.Load([]expert.Root{{Dir: root}}, expert.Known{}).Problems[0].Message
		_, keys, listed := strings.Cut(refusal, "; use ")
		if !listed {
			t.Fatalf("the refusal lists no keys: %s", refusal)
		}
		for key := range strings.SplitSeq(keys, ", ") {
			set.Add("%s %s", kind, key)
		}
	}
	set.Keep(t, "testdata/experts.txt")
}

// A variable is promised if the manual has it and the product names it.
func TestPromisesOfTheEnvironment(t *testing.T) {
	var manual strings.Builder
	for _, page := range must(fs.Glob(repository, "docs/*.md")) {
		manual.Write(must(fs.ReadFile(repository, page)))
	}
	set, variable := promise.Set{}, regexp.MustCompile(`"(REINS_[A-Z_]+)[="]`)
	for _, name := range sources(repository) {
		if strings.HasPrefix(name, "internal/testbed/") {
			continue
		}
		for _, match := range variable.FindAllSubmatch(must(fs.ReadFile(repository, name)), -1) {
			if strings.Contains(manual.String(), string(match[1])) {
				set.Add("%s", match[1])
			}
		}
	}
	set.Keep(t, "testdata/environment.txt")
}
