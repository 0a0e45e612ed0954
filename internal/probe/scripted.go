package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/internal/evidence"
)

// harmless are the only variables that reach a harness on the scripted model. The
// last few are how a version manager's shim finds its program from another home.
var harmless = []string{
	"LANG", "LC_ALL", "TERM", "TZ", "SHELL", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT",
	"VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
}

// Scripted runs the conformance suite on the user's program, in an empty home and
// with none of their variables or settings. The harness must be [Subject.Scriptable].
func (s *Subject) Scripted(ctx context.Context, opts Options) (Result, error) {
	if s.About.Remote {
		return s.relayProbe(ctx, opts)
	}
	command, path, err := s.program()
	if err != nil {
		return Result{}, err
	}
	shipped, err := s.bench.library.Pinned(s.About.Name)
	if err != nil {
		return Result{}, err
	}
	env := slices.DeleteFunc(slices.Clone(s.bench.env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(harmless, strings.ToUpper(name))
	})
	return s.conduct(ctx, opts, func(dir string, n *notebook) error {
		started := false
		_, err := drivertest.Check(ctx, s.bench.drivers[s.About.Name], drivertest.Options{
			Env: append(env, path...), Harness: reins.Harness{Command: command},
			Limits: s.bench.Limits, Dir: dir, Only: opts.Only,
			Ready: func(status driver.Status) { started, n.Version = true, n.redactor.Text(status.Version) },
			Progress: func(r drivertest.Result) {
				n.add(shipped.Demand(evidence.NewFinding(r.Feature, r.Stage, r.Observations, r.Violation)))
			},
		})
		if err != nil && !started {
			return fmt.Errorf("%s did not start in an empty home: %s\nIf it is a shim or a wrapper that needs yours, "+
				"set this harness's command in config.toml to the program itself", s.Name, strings.TrimPrefix(err.Error(), "drivertest: "))
		}
		return err
	})
}
