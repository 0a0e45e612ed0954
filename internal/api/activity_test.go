//go:build unix

package api

import (
	"testing"

	"github.com/reins/reins"
)

func TestTheLastReaderOfActivityLeavesNoCensus(t *testing.T) {
	rt, err := reins.Open(t.Context(), reins.Options{Home: t.TempDir(), Database: reins.NoDatabase})
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	a := &activity{rt: rt}
	for _, err := range a.follow(t.Context()) {
		if err != nil || a.latest == nil {
			t.Fatalf("the reader has no census: %v", err)
		}
		break
	}
	if a.latest != nil {
		t.Error("the census has outlived its readers")
	}
}
