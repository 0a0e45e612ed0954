package openclaw_test

import (
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m, testbed.Scriptable([]driver.Driver{acp.OpenClaw()})...) }
