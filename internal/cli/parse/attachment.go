package parse

import (
	"io"
	"os"

	"github.com/reins/reins"
)

// Attachment reads a file, or enough of one that is too large for it to be refused.
func Attachment(path string) (reins.Attachment, error) {
	f, err := os.Open(path)
	if err != nil {
		return reins.Attachment{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, reins.MaxAttachmentBytes+1))
	return reins.Attachment{Name: path, Data: data}, err
}
