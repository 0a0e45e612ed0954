package pi

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m, New()) }

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("got %q, want it to hold %q", got, part)
		}
	}
}
