package acp

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
)

// wordJoiner is invisible, and no agent trims it.
const wordJoiner = "\u2060"

// compose returns a turn as the blocks of a prompt.
func (p *profile) compose(t *driver.Turn, can capabilities) []block {
	// One block, as agents join several in different ways.
	text := t.Text
	if t.Context != "" {
		text = t.Context + "\n\n" + text
	}
	if !t.Command && p.looksLikeCommand(text) {
		text = wordJoiner + text
	}
	blocks := []block{textBlock(text)}
	for _, f := range t.Images {
		if can.Prompt.Image {
			blocks = append(blocks, mediaBlock(f))
		} else {
			blocks = append(blocks, linkBlock(f))
		}
	}
	for _, f := range t.Files {
		switch {
		case p.attach != nil:
			blocks = append(blocks, p.attach(f))
		case can.Prompt.Embedded:
			blocks = append(blocks, resourceBlock(f))
		default:
			blocks = append(blocks, linkBlock(f))
		}
	}
	return blocks
}

func (p *profile) looksLikeCommand(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	return text != "" && strings.Contains("/"+p.commandMarks, text[:1])
}

func textBlock(text string) block { return block{Type: "text", Text: &text} }

func mediaBlock(f driver.File) block {
	return block{Type: "image", MediaType: f.MediaType, Data: f.Data}
}

func linkBlock(f driver.File) block {
	return block{Type: "resource_link", Name: f.Name, MediaType: f.MediaType, URI: fspath.URL(f.Path).String()}
}

func resourceBlock(f driver.File) block {
	r := &resource{URI: fspath.URL(f.Path).String(), MediaType: f.MediaType}
	if isText(f) {
		r.Text = new(string(f.Data))
	} else {
		r.Blob = f.Data
	}
	return block{Type: "resource", Resource: r}
}

func isText(f driver.File) bool { return f.MediaType != "application/pdf" && utf8.Valid(f.Data) }

// quoteBlock is for an agent whose model would not get an embedded text.
func quoteBlock(f driver.File) block {
	return textBlock(fmt.Sprintf("\n\nThe attached file %q holds:\n%s", f.Name, f.Data))
}
