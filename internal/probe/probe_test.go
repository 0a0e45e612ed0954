package probe

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// A service has no program, and answers with what it is told.
type service struct{ status driver.Status }

func (service) Describe() driver.Description {
	claims := map[driver.Feature]driver.Claim{driver.Instructions: {Reach: driver.StandIn}}
	return driver.Description{Name: "service", Service: true, Install: "Start it.", Claims: claims}
}

func (s service) Probe(context.Context, driver.Harness) driver.Status { return s.status }
func (s service) New(driver.Config) driver.Conn                       { return s }
func (service) Open(context.Context, string) error                    { return nil }

func (service) Prompt(_ context.Context, t *driver.Turn) error {
	t.Emit(event.MessageCompleted{Text: t.Context})
	return nil
}

func subject(t *testing.T, d driver.Driver) *Subject {
	t.Helper()
	bench, err := Open([]driver.Driver{d}, fstest.MapFS{}, testbed.New(t).Env)
	if err != nil {
		t.Fatal(err)
	}
	s, err := bench.Subject(d.Describe().Name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestServiceIsProbedOnlyIfItRuns(t *testing.T) {
	err := subject(t, service{driver.Status{State: driver.NotInstalled, Problem: "no socket. Start it."}}).Find(t.Context())
	want := reins.Error{Code: event.CodeNotInstalled, Message: "service: no socket. Start it."}
	if got, ok := errors.AsType[*reins.Error](err); !ok || *got != want {
		t.Errorf("got %v, want %+v", err, want)
	}

	quote, err := subject(t, service{driver.Status{State: driver.Ready}}).Quote(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if result, err := quote.Spend(t.Context(), Options{}); err != nil || !result.Findings[0].Held() {
		t.Errorf("got %+v and %v", result.Record, err)
	}
}

func TestLoggedOutHarnessGetsNoQuote(t *testing.T) {
	_, err := subject(t, service{driver.Status{State: driver.NeedsLogin, Problem: "logged out"}}).Quote(t.Context(), nil)
	if got, ok := errors.AsType[*reins.Error](err); !ok || got.Code != event.CodeNeedsLogin {
		t.Errorf("got %v, want %s", err, event.CodeNeedsLogin)
	}
}

func TestSafetyScratchIsNotInTheHome(t *testing.T) {
	if runtime.GOOS == "windows" {
		testbed.Skip(t, "Windows has no other temporary folder")
	}
	home := testbed.New(t).Home
	dir, err := scratch([]string{"HOME=" + home + "/", "TMPDIR=" + home})
	if err != nil {
		t.Fatal(err)
	}
	if fspath.Within(home, dir) {
		t.Errorf("%s is in the home", dir)
	}
	locked := filepath.Join(dir, "locked")
	if err := errors.Join(os.MkdirAll(filepath.Join(locked, "inner"), 0o700), os.Chmod(locked, 0o500)); err != nil {
		t.Error(err)
	}
	_ = fspath.RemoveAll(dir)
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is left", dir)
	}
}
