package runner

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// MaxAttachments is how many a turn carries.
const MaxAttachments = 20

// attach gives the turn the attachments that its harness takes, and returns
// text that points to the rest. Of the earlier turns', only images go inline.
func (j *Job) attach(ctx context.Context, turn *driver.Turn, earlier, own []event.Attachment) (string, error) {
	attachments := slices.Concat(earlier, own)
	var references []string
	for i, a := range attachments {
		file, err := j.materialise(ctx, a)
		if err != nil {
			return "", err
		}
		image, recent := file.IsImage(), len(attachments)-i <= MaxAttachments
		switch {
		case image && recent && j.harness.Native(driver.ImageInput):
			turn.Images = append(turn.Images, file)
		case !image && i >= len(earlier) && j.harness.Native(driver.FileInput):
			turn.Files = append(turn.Files, file)
		case j.remote() && recent: // which cannot read it here
			turn.Files = append(turn.Files, file)
		case j.remote():
			references = append(references, fmt.Sprintf("The user attached %s (%s) earlier. It is not on this machine.", a.Name, a.MediaType))
		default:
			references = append(references, fmt.Sprintf("The user attached %s (%s). Read it at %s", a.Name, a.MediaType, file.Path))
		}
	}
	return strings.Join(references, "\n"), nil
}

// Describe returns the record of a file that is about to be stored, whatever
// its name. An empty media type is worked out from the data.
func Describe(name, mediaType string, data []byte) event.Attachment {
	mediaType, _, _ = mime.ParseMediaType(cmp.Or(mediaType, http.DetectContentType(data)))
	return event.Attachment{
		Name: fileName(name), MediaType: cmp.Or(mediaType, "application/octet-stream"), Size: int64(len(data)), Blob: store.NewID("blob"),
	}
}

// fileName returns one under which a file can be written. A long name keeps its
// end, which has the extension.
func fileName(name string) string {
	const longest = 255
	name = strings.ReplaceAll(filepath.Base(name), "\x00", "")
	name = strings.ToValidUTF8(name[max(len(name)-longest, 0):], "")
	if !filepath.IsLocal(name) || name == "." {
		return "attachment"
	}
	return name
}

// keep stores an artifact.
func (j *Job) keep(call, name, mediaType string, data []byte) event.Attachment {
	file := Describe(name, mediaType, data)
	j.Log.PutBlob(file.Blob, data)
	j.out.Record(event.ArtifactCreated{File: file, Call: call})
	return file
}

func (j *Job) materialise(ctx context.Context, a event.Attachment) (driver.File, error) {
	file := driver.File{Name: a.Name, MediaType: a.MediaType, Path: filepath.Join(j.FilesDir, a.Blob, a.Name)}
	var err error
	if file.Data, err = j.Store.Blob(ctx, j.Session, a.Blob); err != nil {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
		return file, err
	}
	return file, os.WriteFile(file.Path, file.Data, 0o600)
}
