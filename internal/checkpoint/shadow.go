package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/git"
)

// rawAttributes outrank all others, and have git take a file's bytes as they are.
const rawAttributes = "* -text !eol !crlf !filter !ident !working-tree-encoding !diff\n"

// ownConfig outranks the user's global config. The repository's is never read.
const ownConfig = `[core]
	repositoryFormatVersion = 1
	fileMode = %t
	hooksPath = %s
	fsmonitor =
	symlinks = true
	autocrlf = false
	ignoreStat = false
	splitIndex = false
	sparseCheckout = false
	untrackedCache = false
	quotePath = false
	looseCompression = 1
	fsync = none
	sharedRepository = 0600
[index]
	sparse = false
	skipHash = true
[diff]
	suppressBlankEmpty = false
`

// inherited are the settings that say which files there are, and run nothing.
var inherited = []string{
	"core.excludesfile", "core.attributesfile", "core.ignorecase", "core.precomposeunicode",
	"core.longpaths", "core.checkstat", "core.trustctime", "extensions.objectformat",
}

const hasModes = runtime.GOOS != "windows"

// create makes our git folder anew, with no index, and returns the user's settings.
func (r *Repo) create(ctx context.Context) (settings map[string]string, err error) {
	user := git.Repo{Dir: r.Top, Env: r.store.Env}.With("GIT_DIR=" + r.theirs)
	heads := make(chan string, 1)
	go func() {
		head, _ := user.Run(ctx, nil, "rev-parse", "--verify", "--quiet", "HEAD") // there may be no commit
		heads <- cmp.Or(string(head), "ref: refs/heads/none\n")
	}()
	list, err := user.Run(ctx, nil, "config", "--list", "-z")
	head := <-heads
	if err != nil {
		return nil, err
	}
	settings = map[string]string{}
	for _, record := range records(list) {
		key, value, valued := strings.Cut(record, "\n")
		if !valued {
			value = "true"
		}
		settings[key] = value
	}
	config := fmt.Appendf(nil, ownConfig, hasModes, quote(r.path("no-hooks")))
	for _, key := range inherited {
		if value, ok := settings[key]; ok {
			section, name, _ := strings.Cut(key, ".")
			config = fmt.Appendf(config, "[%s]\n\t%s = %s\n", section, name, quote(value))
		}
	}
	return settings, errors.Join(
		os.RemoveAll(r.shadow),
		os.MkdirAll(filepath.Join(r.home, "objects"), 0o700),
		os.MkdirAll(r.path("refs"), 0o700),
		r.write("config", string(config)),
		r.write("info/attributes", rawAttributes),
		r.write("HEAD", head),
	)
}

func (r *Repo) write(name, text string) error {
	if old, err := os.ReadFile(r.path(name)); err == nil && string(old) == text {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(r.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(r.path(name), []byte(text), 0o600)
}

// stamp changes when our index should begin again from the user's: after a gc,
// which may have pruned what it borrows, and when git tracks more files or fewer.
func (r *Repo) stamp() string {
	var packed int64
	if info, err := os.Stat(filepath.Join(r.common, "objects", "pack")); err == nil {
		packed = info.ModTime().UnixNano()
	}
	var header [12]byte // ends with the number of entries
	if index, err := os.Open(filepath.Join(r.theirs, "index")); err == nil {
		_, _ = io.ReadFull(index, header[:])
		_ = index.Close()
	}
	return fmt.Sprintf("%d %x", packed, header)
}

// copyIndex begins our index as the user's, so that no unchanged file need be read.
func (r *Repo) copyIndex() error {
	entries, err := os.ReadDir(r.theirs)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name != "index" && !strings.HasPrefix(name, "sharedindex.") {
			continue
		}
		// By the index's time git knows which entries are too young to trust.
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := readRegular(filepath.Join(r.theirs, name))
		if err != nil {
			return err
		}
		err = errors.Join(os.WriteFile(r.path(name), data, 0o600), os.Chtimes(r.path(name), info.ModTime(), info.ModTime()))
		if err != nil {
			return err
		}
	}
	return nil
}

var globbing = regexp.MustCompile(`[\\*?[ ]`)

// copyExcludes ignores what the repository does, and Reins's own data.
func (r *Repo) copyExcludes() error {
	text, err := readRegular(filepath.Join(r.common, "info", "exclude"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err := filepath.EvalSymlinks(r.store.Data)
	if err != nil {
		return err
	}
	switch rel, inside := r.relative(data); {
	case rel == ".":
		return errors.New("the data folder is the top of the repository; set REINS_HOME to another")
	case inside:
		text = fmt.Appendf(text, "\n/%s/\n", globbing.ReplaceAllString(rel, `\$0`))
	}
	return r.write("info/exclude", string(text))
}

// misleading returns the files that the copied index may call unchanged though
// it lacks their bytes: those that git was told not to look at, and those that
// it converts on the way in.
func (r *Repo) misleading(ctx context.Context, settings map[string]string) ([]string, error) {
	out, err := r.git().Run(ctx, nil, "ls-files", "-z", "-v")
	if err != nil {
		return nil, err
	}
	var paths []string
	attributes := r.outerAttributes(settings)
	for _, record := range records(out) {
		tag, name := record[0], record[2:]
		if tag != 'H' && r.exists(name) { // what a sparse checkout lacks stays as it is
			paths = append(paths, name)
		}
		if path.Base(name) == ".gitattributes" {
			attributes = append(attributes, filepath.Join(r.Top, name))
		}
	}
	var rules []byte
	for _, file := range attributes {
		text, _ := readRegular(file) // most of them do not exist
		rules = append(append(rules, '\n'), text...)
	}
	if filtering.Match(rules) {
		filtered, err := r.filtered(ctx)
		if err != nil {
			return nil, err
		}
		paths = append(paths, filtered...)
	}
	if converting.Match(rules) || cmp.Or(settings["core.autocrlf"], "false") != "false" {
		resized, err := r.resized(ctx)
		return append(paths, resized...), err
	}
	return paths, nil
}

var (
	filtering  = regexp.MustCompile(`\s(filter|working-tree-encoding)=`)
	converting = regexp.MustCompile(`\s(text|eol|crlf|ident)\b`)
)

// outerAttributes returns the files of attributes that git need not track.
func (r *Repo) outerAttributes(settings map[string]string) []string {
	env := map[string]string{}
	for _, variable := range r.store.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	home := cmp.Or(env["HOME"], env["USERPROFILE"])
	global := settings["core.attributesfile"]
	if rest, ok := strings.CutPrefix(global, "~/"); ok {
		global = filepath.Join(home, rest)
	}
	return []string{
		cmp.Or(global, filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(home, ".config")), "git", "attributes")),
		filepath.Join(r.common, "info", "attributes"),
		filepath.Join(r.Top, ".gitattributes"),
	}
}

// filtered returns the files that go through a filter or a change of encoding.
// It asks in a git folder that has the user's attributes, and no filter to run.
func (r *Repo) filtered(ctx context.Context) ([]string, error) {
	config, err := os.ReadFile(r.path("config"))
	if err != nil {
		return nil, err
	}
	attributes, _ := readRegular(filepath.Join(r.common, "info", "attributes"))
	err = errors.Join(
		r.write("plain/config", string(config)), r.write("plain/info/attributes", string(attributes)),
		r.write("plain/HEAD", "ref: refs/heads/none\n"), os.MkdirAll(r.path("plain/refs"), 0o700))
	if err != nil {
		return nil, err
	}
	out, err := r.git().With("GIT_DIR="+r.path("plain"), "GIT_INDEX_FILE="+r.path("index")).
		Run(ctx, nil, "ls-files", "-z", "--", ":(exclude,attr:!filter !working-tree-encoding)")
	return records(out), err
}

// resized returns the files whose size is not that of their blob, as after any
// change of line endings.
func (r *Repo) resized(ctx context.Context) ([]string, error) {
	out, err := r.git().Run(ctx, nil, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var names, ids []string
	for _, record := range records(out) {
		fields, name, _ := strings.Cut(record, "\t")
		if mode, rest, _ := strings.Cut(fields, " "); mode == plainMode || mode == executableMode {
			id, _, _ := strings.Cut(rest, " ")
			names, ids = append(names, name), append(ids, id)
		}
	}
	measured := make(chan []string)
	go func() {
		sizes := make([]string, len(names))
		for i, name := range names {
			if info, err := os.Lstat(filepath.Join(r.Top, name)); err == nil {
				sizes[i] = strconv.FormatInt(info.Size(), 10)
			}
		}
		measured <- sizes
	}()
	out, err = r.git().Run(ctx, terminated(ids, "\n"), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	sizes, stored := <-measured, strings.Split(string(out), "\n")
	if err != nil {
		return nil, err
	}
	var paths []string
	for i, size := range sizes {
		if size != "" && size != stored[i] {
			paths = append(paths, names[i])
		}
	}
	return paths, nil
}

func (r *Repo) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(r.Top, name))
	return err == nil
}
