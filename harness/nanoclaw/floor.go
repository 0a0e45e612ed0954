package nanoclaw

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/reins/reins/internal/wire"
)

const lockRetry = 50 * time.Millisecond

// A floor is the right to speak in one NanoClaw's conversation. Sessions take it in
// turn, across processes: a second client would get the first one's answer.
type floor struct {
	path string
}

// A record is what Reins knows of the conversation.
type record struct {
	// Clears counts the times that Reins has seen it cleared.
	Clears int `json:"clears"`
	// Speaker is the native id of the session that sent the latest prompt.
	Speaker string `json:"speaker"`
	// Unfinished is set if nobody waited for the end of that prompt's answer.
	Unfinished bool `json:"unfinished"`
}

func newFloor(dataDir, socket string) floor {
	sum := sha256.Sum256([]byte(socket))
	return floor{filepath.Join(dataDir, fmt.Sprintf("%x.json", sum[:8]))}
}

// take waits for the floor, and calls waiting first if another session has it.
func (f floor) take(ctx context.Context, waiting func()) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(f.path + ".lock")
	free, err := lock.TryLock()
	if !free && err == nil {
		waiting()
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	return func() { _ = lock.Unlock() }, err // at worst it goes with the process
}

// read returns the zero record if there is none, or none that can be read. Then no
// session counts as the latest speaker, and each is warned.
func (f floor) read() (r record) {
	if data, err := os.ReadFile(f.path); err != nil || wire.Unmarshal(data, &r) != nil {
		return record{}
	}
	return r
}

func (f floor) write(r record) error {
	data, err := wire.Marshal(r)
	if err != nil {
		return err
	}
	return atomic.WriteFile(f.path, bytes.NewReader(data))
}
