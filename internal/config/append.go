package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/reins/reins/internal/textfile"
)

// Table returns the text of m as [mcp.NAME], and what [Load] would make of that.
// Its errors repeat no value.
func (m MCP) Table(name string) (text string, loaded MCP, err error) {
	key, keyErr := toml.Marshal(map[string]int{name: 0}) // the encoder knows how to quote it
	body, bodyErr := toml.Marshal(struct {
		Command []string          `toml:"command,omitempty"`
		Env     map[string]string `toml:"env,omitempty,inline"`
		Dir     string            `toml:"dir,omitempty"`
		URL     string            `toml:"url,omitempty"`
		Headers map[string]string `toml:"headers,omitempty,inline"`
		SSE     bool              `toml:"sse,omitempty"`
	}{m.Command, m.Env, m.Dir, m.URL, m.Headers, m.SSE})
	if err := errors.Join(keyErr, bodyErr); err != nil {
		return "", MCP{}, err
	}
	text = fmt.Sprintf("[mcp.%s]\n%s", bytes.TrimSuffix(key, []byte(" = 0\n")), body)
	f, err := parse("", text)
	if err != nil {
		return "", MCP{}, errors.Unwrap(err)
	}
	return text, f.MCP[name], nil
}

// CheckAppend returns why the file would not load with tables at its end.
func (f *File) CheckAppend(tables string) error {
	if _, err := parse(f.Path, f.text+"\n"+tables); err != nil {
		return fmt.Errorf("%s cannot take more [mcp.NAME] tables (%w); if it has mcp = {…}, write that as such tables first", f.Path, errors.Unwrap(err))
	}
	return nil
}

// Append adds tables to the end of the file, in its encoding and line endings,
// and leaves it private. It changes all or nothing.
func (f *File) Append(tables string) error {
	path, err := filepath.EvalSymlinks(f.Path) // a link into a folder of dotfiles stays one
	var data []byte
	if _, missing := os.Lstat(f.Path); errors.Is(missing, fs.ErrNotExist) {
		path, err = f.Path, os.MkdirAll(filepath.Dir(f.Path), 0o700)
	} else if err == nil {
		data, err = os.ReadFile(path)
	}
	if err == nil {
		data, err = extend(data, tables)
	}
	if err != nil {
		return err
	}

	next, err := os.CreateTemp(filepath.Dir(path), ".config-*.toml")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(data)
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	text, err := textfile.Read(next.Name())
	if err == nil {
		_, err = parse(f.Path, text)
	}
	if err != nil {
		return fmt.Errorf("%s is unchanged, as it would no longer load: %w", f.Path, err)
	}
	return atomic.ReplaceFile(next.Name(), path)
}

// extend returns a file's bytes with a blank line and more text after them.
func extend(data []byte, more string) ([]byte, error) {
	charset := encoding.Nop
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		charset = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		charset = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	text, err := charset.NewDecoder().String(string(data))
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	} else if strings.Contains(text, "\r") {
		newline = "\r"
	}
	switch {
	case strings.TrimPrefix(text, "\ufeff") == "", strings.HasSuffix(text, newline+newline):
	case strings.HasSuffix(text, newline):
		more = "\n" + more
	default:
		more = "\n\n" + more
	}
	more, err = charset.NewEncoder().String(strings.ReplaceAll(more, "\n", newline))
	return append(data, more...), err
}
