package flow

import (
	"fmt"
	"sync"
)

const captureBytes = 1 << 20

// A capture keeps the start and the end of what is written to it.
type capture struct {
	mu         sync.Mutex
	head, tail []byte
	dropped    int
}

func (c *capture) Write(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	const half = captureBytes / 2
	n := min(len(b), half-len(c.head))
	c.head, c.tail = append(c.head, b[:n]...), append(c.tail, b[n:]...)
	if over := len(c.tail) - half; over > 0 {
		c.tail, c.dropped = c.tail[over:], c.dropped+over
	}
	return len(b), nil
}

func (c *capture) String() string {
	if c.dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, c.dropped, c.tail)
	}
	return string(c.head) + string(c.tail)
}
