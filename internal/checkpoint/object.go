package checkpoint

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects by it
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// objects is our folder of git's loose objects. Writing them here saves
// starting git for each.
type objects struct {
	dir     string
	newHash func() hash.Hash
}

func (r *Repo) objects() objects {
	o := objects{filepath.Join(r.home, "objects"), sha1.New}
	if config, _ := os.ReadFile(r.path("config")); bytes.Contains(config, []byte(`objectformat = "sha256"`)) {
		o.newHash = sha256.New
	}
	return o
}

func (o objects) file(id string) string { return filepath.Join(o.dir, id[:2], id[2:]) }

func (o objects) has(id string) bool {
	_, err := os.Stat(o.file(id))
	return err == nil
}

// name returns an object's id, and writes the object to w.
func (o objects) name(w io.Writer, kind string, size int64, content io.Reader) (string, error) {
	sum := o.newHash()
	w = io.MultiWriter(sum, w)
	if _, err := fmt.Fprintf(w, "%s %d\x00", kind, size); err != nil {
		return "", err
	}
	_, err := io.CopyN(w, content, size)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (o objects) put(kind string, content []byte) (string, error) {
	id, err := o.name(io.Discard, kind, int64(len(content)), bytes.NewReader(content))
	if err != nil || o.has(id) {
		return id, err
	}
	return o.copy(kind, int64(len(content)), bytes.NewReader(content))
}

// deflaters are kept, as each is a megabyte to set up.
var deflaters = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return w
}}

func (o objects) copy(kind string, size int64, content io.Reader) (string, error) {
	temp, err := os.CreateTemp(o.dir, "tmp")
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name())
	deflater := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(deflater)
	buffered := bufio.NewWriter(temp)
	deflater.Reset(buffered)
	id, err := o.name(deflater, kind, size, content)
	if err = errors.Join(err, deflater.Close(), buffered.Flush(), temp.Close()); err != nil || o.has(id) {
		return id, err
	}
	if err := os.MkdirAll(filepath.Dir(o.file(id)), 0o700); err != nil {
		return "", err
	}
	return id, os.Rename(temp.Name(), o.file(id))
}

// read returns one of our own objects.
func (o objects) read(id string) (kind, content string, err error) {
	if _, err := hex.DecodeString(id); err != nil || id == "" {
		return "", "", os.ErrNotExist
	}
	file, err := os.Open(o.file(id))
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	inflater, err := zlib.NewReader(file)
	if err != nil {
		return "", "", err
	}
	object, err := io.ReadAll(inflater)
	header, content, _ := strings.Cut(string(object), "\x00")
	kind, _, _ = strings.Cut(header, " ")
	return kind, content, err
}

// treeEntries yields what a tree holds, given the bytes in an id.
func treeEntries(tree string, idBytes int) iter.Seq[Version] {
	return func(yield func(Version) bool) {
		for {
			head, rest, _ := strings.Cut(tree, "\x00")
			mode, _, _ := strings.Cut(head, " ")
			if len(rest) < idBytes || !yield(Version{mode, hex.EncodeToString([]byte(rest[:idBytes]))}) {
				return
			}
			tree = rest[idBytes:]
		}
	}
}

// putTree writes the tree that holds those files.
func (o objects) putTree(files map[string]Version) (string, error) {
	entries := map[string]Version{} // a folder's name ends with a slash, which sorts it as git does
	folders := map[string]map[string]Version{}
	for name, v := range files {
		folder, rest, deeper := strings.Cut(name, "/")
		switch {
		case !deeper:
			entries[name] = v
		case folders[folder] == nil:
			folders[folder] = map[string]Version{rest: v}
		default:
			folders[folder][rest] = v
		}
	}
	for name, inside := range folders {
		id, err := o.putTree(inside)
		if err != nil {
			return "", err
		}
		entries[name+"/"] = Version{folderMode, id}
	}
	var tree []byte
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var err error
		tree = fmt.Appendf(tree, "%s %s\x00", entries[name].mode, strings.TrimSuffix(name, "/"))
		if tree, err = hex.AppendDecode(tree, []byte(entries[name].id)); err != nil {
			return "", err
		}
	}
	return o.put("tree", tree)
}

// readBlobs calls read with each blob in turn, ours or the user's. It must read all of it.
func (r *Repo) readBlobs(ctx context.Context, ids []string, read func(i int, size int64, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	return r.git().Stream(ctx, terminated(ids, "\n"), func(out *bufio.Reader) error {
		for i, id := range ids {
			header, err := out.ReadString('\n')
			if err != nil {
				return err
			}
			var size int64
			if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
				return fmt.Errorf("the repository no longer has the object %s", id)
			}
			if err := read(i, size, io.LimitReader(out, size)); err != nil {
				return err
			}
			if _, err := out.Discard(len("\n")); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch", "--buffer")
}
