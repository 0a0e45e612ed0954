package conf

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

type table = map[string]any

func TestChangesLeaveSharedTablesAlone(t *testing.T) {
	options := table{"tools": table{"off": []any{"a"}}}
	got := Table{"tools": options["tools"], "kept": 1}
	got.Add("tools.off", "b")
	got.Merge(table{"tools": table{"on": true}, "empty": table{}})
	got.SetPath([]string{"servers", "a.b", "trust"}, false)

	want := Table{
		"tools": table{"off": []string{"a", "b"}, "on": true}, "kept": 1, "empty": table{},
		"servers": table{"a.b": table{"trust": false}},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(table{"tools": table{"off": []any{"a"}}}, options); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if servers := got.Sub("servers"); servers.Named("a.b") == nil || servers.Sub("a.b") != nil {
		t.Error("a name was taken for a key, or a key for a name")
	}
}
