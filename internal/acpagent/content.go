package acpagent

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/render"
)

// A block is a piece of a prompt.
type block struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Data      []byte `json:"data"`
	MediaType string `json:"mimeType"`
	Name      string `json:"name"`
	URI       string `json:"uri"`
	Resource  struct {
		URI       string `json:"uri"`
		MediaType string `json:"mimeType"`
		Text      string `json:"text"`
		Blob      []byte `json:"blob"`
	} `json:"resource"`
}

// compose joins blocks into a prompt. An editor cuts a sentence at each mention,
// so a link or a resource is named in its place.
func compose(blocks []block) (p reins.Prompt, err error) {
	var words strings.Builder
	for i, b := range blocks {
		if i > 0 && b.Type == blocks[i-1].Type && b.Type != "image" {
			words.WriteString("\n")
		}
		switch r := b.Resource; b.Type {
		case "text":
			words.WriteString(b.Text)
		case "resource_link":
			words.WriteString(render.Code(cmp.Or(place(b.URI), b.Name)))
		case "resource":
			words.WriteString(render.Code(place(r.URI)))
			data := slices.Concat(r.Blob, []byte(r.Text)) // it has one or the other
			p.Attachments = append(p.Attachments, reins.Attachment{Name: fileName(r.URI, "context"), MediaType: r.MediaType, Data: data})
		case "image":
			if len(b.Data) == 0 {
				return p, invalid("an image in the prompt has no data; attach it again")
			}
			name := strings.TrimRight(fmt.Sprintf("image-%d.%s", len(p.Attachments)+1, path.Base(b.MediaType)), ".")
			p.Attachments = append(p.Attachments, reins.Attachment{Name: name, MediaType: b.MediaType, Data: b.Data})
		default:
			return p, invalid("a prompt cannot hold a block of type %q; send text, images or files", b.Type)
		}
	}
	if p.Text = words.String(); strings.TrimSpace(p.Text) == "" && len(p.Attachments) > 0 {
		p.Text = "See what is attached."
	}
	return p, nil
}

// place returns a file's URI as its path, with any lines that it names, and any other as it is.
func place(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return uri
	}
	name := filepath.FromSlash(u.Path)
	if len(name) > 0 && filepath.VolumeName(name[1:]) != "" { // as in file:///C:/
		name = name[1:]
	}
	if u.Fragment != "" {
		name += "#" + u.Fragment
	}
	return name
}

func fileName(uri, otherwise string) string {
	if u, err := url.Parse(uri); err == nil && strings.Trim(u.Path, "/") != "" {
		return path.Base(u.Path)
	}
	return otherwise
}

func text(s string) object { return object{"type": "text", "text": s} }
