package acp

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// media reports a line whose chunk is not text. A link is shown and never
// followed, as that would read around the gate.
func (m *mapper) media(c chunk, line []byte) {
	var l struct {
		Params notification[struct {
			Content content `json:"content"`
		}] `json:"params"`
	}
	if wire.Unmarshal(line, &l) != nil {
		return
	}
	if item := l.Params.Update.Content; item.Type == "resource_link" {
		c.text = "<" + item.URI + ">"
		m.chunk(c)
	} else if !c.thought {
		m.flush()
		m.keep("", item)
	}
}

// keep makes an artifact of an image, a sound or an embedded resource.
func (m *mapper) keep(call string, item content) {
	f := driver.File{MediaType: cmp.Or(item.MediaType, item.Resource.MediaType), Data: []byte(item.Resource.Text)}
	f.Name = fileName(cmp.Or(item.URI, item.Resource.URI), f.MediaType)
	if encoded := item.encoded(); encoded != "" {
		var err error
		if f.Data, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			m.sink.Emit(event.Notice{Topic: "harness", Text: "Dropped " + f.Name + ", which the agent did not send as base64."})
			return
		}
	}
	if len(f.Data) > 0 {
		m.spoke = true
		m.sink.Artifact(call, f)
	}
}

func (c content) encoded() string { return cmp.Or(c.Data, c.Resource.Blob) }

// fileName takes the end of a URI, or else makes "image.png" of "image/png".
func fileName(uri, mediaType string) string {
	if u, err := url.Parse(uri); err == nil {
		if name := path.Base(strings.ReplaceAll(u.Path, `\`, "/")); strings.Trim(name, "./") != "" {
			return name
		}
	}
	family, format, _ := strings.Cut(mediaType, "/")
	if family != "image" && family != "audio" {
		return "file"
	}
	if end := strings.IndexAny(format, `+;/\`); end >= 0 {
		format = format[:end]
	}
	return family + "." + format
}
