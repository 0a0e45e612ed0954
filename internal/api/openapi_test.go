package api

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

func TestTheDescriptionIsFresh(t *testing.T) {
	const path = "../../docs/openapi.json"
	want, err := New(Options{}).description()
	if err != nil {
		t.Fatal(err)
	}
	if os.Getenv("REINS_TEST_UPDATE") != "" {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale (error %v); run this test with REINS_TEST_UPDATE=1", path, err)
	}
	if bytes.Contains(want, []byte(`"null"`)) {
		t.Error("the description allows a null")
	}
}

func TestEveryTypeOfEventIsDescribed(t *testing.T) {
	files, _ := filepath.Glob("../../event/*.go")
	var want []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`Type\(\) string +\{ return "(.+)"`).FindAllSubmatch(source, -1) {
			want = append(want, string(m[1]))
		}
	}
	got := each(payloads(), event.Data.Type)
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("payloads() differs from package event (-want +got):\n%s", diff)
	}
}
