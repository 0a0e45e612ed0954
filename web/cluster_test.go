//go:build postgres && unix

package web_test

import (
	"testing"

	"github.com/reins/reins/internal/testbed/pgtest"
)

func TestClusterInABrowser(t *testing.T) {
	s := newSuite(t)
	s.Setenv("REINS_TEST_CLUSTER="+pgtest.URL(t), "REINS_TEST_CHROMIUM="+chromium(t))
	s.provideReins()
	s.node("node_modules/@playwright/test/cli.js", "test", "--config=e2e", "--project=cluster")
}
