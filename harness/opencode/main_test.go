package opencode

import (
	"testing"

	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m, New()) }
