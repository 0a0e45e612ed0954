package promise

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASnapshotOnlyGrows(t *testing.T) {
	file := filepath.Join(t.TempDir(), "snapshot.txt")
	for i, step := range []struct {
		now         Set
		update      bool
		fails, left string
	}{
		{Set{"a": "", "b": "a"}, true, "", "a\nb\n"},
		{Set{"a": "", "b": "a"}, false, "", "a\nb\n"},
		{Set{"a": "", "b": "a", "c": ""}, false, "make promises\nc", "a\nb\n"},
		{Set{"a": "", "b": "a", "c": "", "d": "c"}, true, "", "a\nb\nc\nd\n"},
		{Set{"a": "", "b": "a", "c": "", "e": ""}, true, "gone: d", "a\nb\nc\nd\n"},
		{Set{"a": "", "b": "a", "c": "", "d": "c", "e": "a"}, true, "newly demanded: e", "a\nb\nc\nd\n"},
	} {
		err := step.now.compare(file, step.update)
		if (err == nil) != (step.fails == "") || !strings.Contains(fmt.Sprint(err), step.fails) {
			t.Errorf("step %d: got %v, want %q", i, err, step.fails)
		}
		if left, _ := os.ReadFile(file); string(left) != step.left {
			t.Errorf("step %d left %q, want %q", i, left, step.left)
		}
	}
}
