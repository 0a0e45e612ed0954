package codex

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// keepImage makes an artifact of the picture that a completed item generated, if any.
func keepImage(sink driver.Sink, it item) {
	if it.Type != "imageGeneration" || it.failed() {
		return
	}
	data, err := it.image()
	if err != nil {
		sink.Emit(event.Notice{Topic: "harness", Text: fmt.Sprintf("An image that Codex generated could not be kept: %v.", err)})
		return
	}
	name := filepath.Base(cmp.Or(it.SavedPath, "image.png"))
	sink.Artifact(it.ID, driver.File{Name: name, MediaType: http.DetectContentType(data), Data: data})
}

// image returns the picture, which comes inline or else only as a saved file.
func (it item) image() ([]byte, error) {
	var encoded string
	if wire.Unmarshal(it.Result, &encoded) == nil && encoded != "" {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return os.ReadFile(it.SavedPath)
}
