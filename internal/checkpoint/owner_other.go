//go:build !unix

package checkpoint

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}
