package fspath

import (
	"os"
	"path/filepath"
	"testing"
)

func TestShort(t *testing.T) {
	for path, want := range map[string]string{
		"/work": ".", "/work/a/b": "a/b", "/work/..a": "..a", "/worker": "/worker", "/work/../a": "/work/../a", "a": "a",
	} {
		if got := Short(filepath.FromSlash("/work"), filepath.FromSlash(path)); got != filepath.FromSlash(want) {
			t.Errorf("Short(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	for path, want := range map[string]string{"~": "/h", "~/a/../b": "/h/a/../b", "~other/a": "~other/a", "a/~": "a/~", "": ""} {
		if got := Expand("/h", path); got != want {
			t.Errorf("Expand(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestURL(t *testing.T) {
	for path, want := range map[string]string{"/a b/c#?": "file:///a%20b/c%23%3F", "C:/a": "file:///C:/a"} {
		if got := URL(path).String(); got != want {
			t.Errorf("URL(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestRemoveAllRemovesReadOnlyFolders(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	if err := os.MkdirAll(filepath.Join(dir, "module"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o500); err != nil {
		t.Fatal(err)
	}
	if err := RemoveAll(dir); err != nil || Taken(dir) {
		t.Errorf("the folder is left: %v", err)
	}
}
