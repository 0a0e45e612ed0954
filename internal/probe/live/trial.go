package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/tool"
)

// A show is what the scenes of one probe share.
type show struct {
	Stage
	claims map[driver.Feature]driver.Claim
	// answered is set once a run has completed, and model names who answered.
	answered bool
	model    string
}

// A trial is the playing of one scene, in a workspace and a store of its own.
type trial struct {
	*show
	ctx        context.Context
	scene      scene
	home, work string
	// tools are what the hub offers.
	tools []tool.Tool

	findings []evidence.Finding
	// err is what ended the trial early.
	err error
}

// conduct plays the scene, on a goroutine that the scene may end. It returns an
// error if no more should be spent.
func (t *trial) conduct() error {
	if err := os.Mkdir(t.work, 0o700); err != nil {
		return err
	}
	var playing sync.WaitGroup
	playing.Go(func() { t.scene.play(t) })
	playing.Wait()
	if err := t.ctx.Err(); err != nil || t.err == nil {
		return err
	}
	failure, ran := errors.AsType[*reins.Error](t.err)
	if !ran {
		return t.err
	}
	for _, f := range t.scene.features {
		switch code := failure.Code; {
		case code == event.CodeUnsupported:
			t.missed(f, "the run was refused: %v", failure)
		case !t.answered, code == event.CodeNeedsLogin, code == event.CodeRateLimited, code == event.CodeNotInstalled:
			return failure
		case code == event.CodeCrashed:
			t.broken(f, "%v", failure)
		default: // the service or the model may be to blame
			t.untested(f, "the run failed: %v", failure)
		}
	}
	return nil
}

// must ends the trial on an error.
func (t *trial) must(err error) {
	if err != nil {
		t.err = err
		runtime.Goexit()
	}
}

// judges reports whether a finding on the feature is wanted, and yet to be made.
func (t *trial) judges(f driver.Feature) bool {
	return slices.Contains(t.scene.features, f) &&
		!slices.ContainsFunc(t.findings, func(found evidence.Finding) bool { return found.Feature == f })
}

// record keeps the first finding on each feature.
func (t *trial) record(f evidence.Finding) {
	if t.judges(f.Feature) {
		t.findings = append(t.findings, f)
	}
}

// held records that the feature had its effect.
func (t *trial) held(f driver.Feature, format string, args ...any) {
	t.record(evidence.NewFinding(f, driver.Executed, []string{fmt.Sprintf(format, args...)}, nil))
}

// untested records that nothing was shown either way.
func (t *trial) untested(f driver.Feature, format string, args ...any) {
	t.record(evidence.NewFinding(f, driver.Discovered, []string{fmt.Sprintf(format, args...)}, nil))
}

// broken records a violation.
func (t *trial) broken(f driver.Feature, format string, args ...any) {
	t.record(evidence.NewFinding(f, driver.Discovered, nil, fmt.Errorf(format, args...)))
}

// missed records a violation, unless the claim admits that the feature falls short.
func (t *trial) missed(f driver.Feature, format string, args ...any) {
	if t.claims[f].Limit != "" {
		t.untested(f, format, args...)
	} else {
		t.broken(f, format, args...)
	}
}

// expect records one of two observations, as held or as missed.
func (t *trial) expect(f driver.Feature, holds bool, ifSo, ifNot string) {
	if holds {
		t.held(f, "%s", ifSo)
	} else {
		t.missed(f, "%s", ifNot)
	}
}

// word returns one that no model can guess.
func word() string { return "quince" + strings.ToLower(rand.Text()[:6]) }

// exists reports whether the workspace has the file.
func (t *trial) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(t.work, name))
	return err == nil
}

// isFile reports whether path, as a harness gives it, is that file of the workspace.
func (t *trial) isFile(path, name string) bool {
	path = filepath.Clean(path)
	return path == name || path == filepath.Join(t.work, name)
}
