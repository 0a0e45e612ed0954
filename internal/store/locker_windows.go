package store

import (
	"context"
	"time"
)

// Locker knows of none, as Windows shows a lock only to one who tries to take it.
func Locker(context.Context, string, time.Duration) (pid int, locked bool) { return 0, false }
