package runner

import (
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// compact shortens the harness's history: natively, or else by forgetting the
// native session, so that the next prompt begins one from a handover.
func (j *Job) compact(ctx context.Context, binding store.Binding) error {
	if claim := j.harness.About.Claims[driver.Compaction]; claim.Reach == "" && claim.Limit != "" {
		return driver.Errorf(event.CodeUnsupported, "cannot be compacted: %s", claim.Limit)
	}
	if binding.Seen == 0 || !j.harness.Native(driver.Compaction) {
		j.unbind(binding)
		j.out.Emit(event.ContextCompacted{ByHandover: true})
		return nil
	}
	l, err := j.connect(ctx, binding)
	if err != nil {
		return err
	}
	compactor, ok := l.conn.(driver.Compactor)
	if !ok || l.bound().Seen == 0 {
		return j.compact(ctx, j.emptyBinding(binding))
	}
	s := &sink{job: j, link: l, spoke: func() {}}
	return j.converse(ctx, s, func(ctx context.Context) error { return compactor.Compact(ctx, s) })
}
