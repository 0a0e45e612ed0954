package mount

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/tool"
)

// parts gather a result.
type parts struct {
	texts []string
	files []tool.File
}

func resultOf(reply *mcp.CallToolResult) (tool.Result, error) {
	var p parts
	for _, content := range reply.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			p.texts = append(p.texts, content.Text)
		case *mcp.ImageContent:
			p.addFile("", content.MIMEType, content.Data)
		case *mcp.AudioContent:
			p.addFile("", content.MIMEType, content.Data)
		case *mcp.ResourceLink:
			p.addLink(content.URI, content.Name, content.MIMEType, content.Description)
		case *mcp.EmbeddedResource:
			p.addResource(content.Resource)
		}
	}
	if reply.StructuredContent != nil && !p.repeat(reply.StructuredContent) {
		p.texts = append(p.texts, encode(reply.StructuredContent))
	}
	result := p.result()
	if reply.IsError {
		return tool.Result{}, errors.New(cmp.Or(result.Text, "the tool failed, and did not say why"))
	}
	return result, nil
}

func (p *parts) result() tool.Result {
	return tool.Result{Text: strings.Join(p.texts, "\n"), Files: p.files}
}

func (p *parts) addLink(uri, name, mediaType, description string) {
	facts := slices.DeleteFunc([]string{name, mediaType, description}, func(fact string) bool { return fact == "" })
	if len(facts) > 0 {
		uri += " (" + strings.Join(facts, "; ") + ")"
	}
	p.texts = append(p.texts, "Resource "+uri)
}

func (p *parts) addResource(r *mcp.ResourceContents) {
	switch {
	case r == nil:
	case r.Blob != nil:
		p.addFile(r.URI, r.MIMEType, r.Blob)
	default:
		p.texts = append(p.texts, fmt.Sprintf("Resource %s:\n%s", r.URI, r.Text))
	}
}

// addFile names the file after its URI or else its type, and never with a path.
func (p *parts) addFile(uri, mediaType string, data []byte) {
	var name string
	if u, err := url.Parse(uri); err == nil {
		name = path.Base(strings.ReplaceAll(u.Path, `\`, "/"))
	}
	if strings.Trim(name, "./") == "" {
		name = "file-" + strconv.Itoa(len(p.files)+1)
		if words := strings.Split(snake(mediaType), "_"); words[0] == "image" && len(words) > 1 {
			name += "." + words[1]
		}
	}
	p.files = append(p.files, tool.File{Name: name, MediaType: mediaType, Data: data})
}

// repeat reports whether the parts already hold the structured content. They
// usually do, as JSON or as its one value, and the model should not pay twice.
func (p *parts) repeat(structured any) bool {
	if p.files != nil {
		// Its copy of a file would be pages of base64.
		return strings.Contains(encode(structured), base64.StdEncoding.EncodeToString(p.files[0].Data))
	}
	return slices.ContainsFunc(p.texts, func(text string) bool {
		var parsed any
		if json.Unmarshal([]byte(text), &parsed) != nil {
			parsed = text
		}
		if fields, _ := structured.(map[string]any); len(fields) == 1 {
			for _, only := range fields {
				if only == text || reflect.DeepEqual(only, parsed) {
					return true
				}
			}
		}
		return reflect.DeepEqual(structured, parsed)
	})
}
