package cli

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// intoJournal reports whether stdout goes to systemd's journal, which is kept, and
// which others read. The variable alone says little, as a desktop's terminals inherit it.
func intoJournal() bool {
	var out unix.Stat_t
	return unix.Fstat(unix.Stdout, &out) == nil && os.Getenv("JOURNAL_STREAM") == fmt.Sprintf("%d:%d", out.Dev, out.Ino)
}
