//go:build unix

package main

import (
	"bufio"
	"sync"
)

// output keeps the lines of concurrent turns whole. Write errors are dropped:
// a closed stdout ends the process with SIGPIPE.
type output struct {
	sync.Mutex
	buf *bufio.Writer
}

// queue buffers one line.
func (o *output) queue(line []byte) {
	o.Lock()
	defer o.Unlock()
	_, _ = o.buf.Write(line)
}

// send writes parts back to back and flushes.
func (o *output) send(parts ...string) {
	o.Lock()
	defer o.Unlock()
	o.sendLocked(parts...)
}

func (o *output) sendLocked(parts ...string) {
	for _, part := range parts {
		_, _ = o.buf.WriteString(part)
	}
	_ = o.buf.Flush()
}
