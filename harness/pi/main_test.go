package pi

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

func TestMain(m *testing.M) { testbed.Main(m, New()) }

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var wantText = expect.Contains
