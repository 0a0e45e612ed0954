package transcript

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
)

// List has each file described, several at a time. It leaves out those that get no
// id or cannot be opened. Of files with one id, the one that changed last counts.
func List(ctx context.Context, paths []string, describe func(*File) (id, title string)) ([]driver.NativeSession, error) {
	all := make([]driver.NativeSession, len(paths))
	workers := min(runtime.GOMAXPROCS(0), len(paths))
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < len(paths) && ctx.Err() == nil; i += workers {
				if f, err := Open(paths[i]); err == nil {
					all[i].ID, all[i].Title = describe(f)
					all[i].Updated = f.Modified
					_ = f.Close() // it was only read
				}
			}
		})
	}
	wg.Wait()

	var sessions []driver.NativeSession
	places := map[string]int{}
	for _, s := range all {
		if at, listed := places[s.ID]; !listed && s.ID != "" {
			places[s.ID], sessions = len(sessions), append(sessions, s)
		} else if listed && s.Updated.After(sessions[at].Updated) {
			sessions[at] = s
		}
	}
	return sessions, ctx.Err()
}

// Title makes one of a session's first prompt, without what Reins put before that.
func Title(prompt string) string {
	const most = 80
	if end := strings.LastIndex(prompt, "</reins-"); end >= 0 {
		_, prompt, _ = strings.Cut(prompt[end:], ">")
	}
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return strings.TrimSpace(fmt.Sprintf("%.*s", most, line))
}
