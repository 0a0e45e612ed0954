// Package textfile reads the small files that people write.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest config or instruction file, in bytes.
const MaxSize = 1 << 20

// ErrTooLarge means that a file is over [MaxSize].
var ErrTooLarge = errors.New("over the limit of 1 MiB")

// Read returns a file's text, as [Decode] does.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := Decode(f)
	if errors.Is(err, ErrTooLarge) {
		return "", fmt.Errorf("%s is %w: shorten it", path, err)
	}
	return text, err
}

// Decode returns the text in r with LF line endings. A byte order mark says that
// it is UTF-8 or UTF-16, and is dropped.
func Decode(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", ErrTooLarge
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // which replaces what it cannot decode
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}
