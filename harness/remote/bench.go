package remote

import (
	"context"
	"net/http"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/wire"
)

// Features returns what the server says of its harness.
func (remote) Features(ctx context.Context, h driver.Harness) (sheet rest.FeatureSheet, err error) {
	err = visit(ctx, h, func(s *server) error { return s.inquire(ctx, s.harnessPath()+"/features", &sheet) })
	return sheet, err
}

// Check has the server probe its harness on the scripted model.
func (remote) Check(ctx context.Context, h driver.Harness, only []driver.Feature, found func(evidence.Finding)) error {
	var names []string
	for _, feature := range only {
		names = append(names, string(feature))
	}
	return visit(ctx, h, func(s *server) error {
		for data, err := range s.stream(ctx, http.MethodPost, s.harnessPath()+"/probe"+query("only", strings.Join(names, ","))) {
			var step rest.Step
			if data != nil {
				err = wire.Unmarshal(data, &step)
			}
			switch {
			case err != nil:
				return s.explain(err)
			case step.Finding != nil:
				found(*step.Finding)
			case step.Type == rest.Done:
				return nil
			}
		}
		return s.explain(errEnded)
	})
}
