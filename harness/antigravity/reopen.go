package antigravity

import (
	"context"

	"github.com/reins/reins/driver"
)

// Reopen implements [driver.Reopener].
func (agy) Reopen(_ context.Context, _ driver.Config, nativeID string) (args, env []string, err error) {
	return []string{"--conversation", nativeID}, nil, nil
}
