package acp_test

import (
	"testing"

	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m, acp.Gemini(), acp.Kimi(), acp.Grok(), acp.Qoder()) }
