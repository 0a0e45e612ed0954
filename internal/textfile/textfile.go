// Package textfile reads the small files that people write.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest config or instruction file, in bytes.
const MaxSize = 1 << 20

// Read returns a file's text with LF line endings. A byte order mark says that
// it is UTF-8 or UTF-16, and is dropped.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is over the limit of 1 MiB: shorten it", path)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", fmt.Errorf("%s: %w: save it as UTF-8", path, err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}
