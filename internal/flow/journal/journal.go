// Package journal remembers which pieces of a flow's work were begun, and what came of them.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// A Journal is a file with a line for each start and each result. It is safe for concurrent use.
type Journal struct {
	file    *os.File
	begun   map[string]bool
	results map[string]string
}

type entry struct {
	Key    string
	Result *string
}

// Open reads the journal in dir.
func Open(_ context.Context, dir string) (*Journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, "flow.jsonl"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	j := &Journal{file, map[string]bool{}, map[string]string{}}
	for line := range bytes.Lines(text) {
		var e entry
		if json.Unmarshal(line, &e) != nil { // a crash has torn it
			continue
		}
		if j.begun[e.Key] = true; e.Result != nil {
			j.results[e.Key] = *e.Result
		}
	}
	return j, nil
}

// Begun reports whether an earlier holder began the work of that key.
func (j *Journal) Begun(key string) bool { return j.begun[key] }

// Result returns what an earlier holder got for that key.
func (j *Journal) Result(key string) (result string, ok bool) {
	result, ok = j.results[key]
	return result, ok
}

// Do records the start of the work, does it, and records its result.
func (j *Journal) Do(key string, work func() (string, error)) (string, error) {
	if err := j.add(entry{Key: key}); err != nil {
		return "", err
	}
	result, err := work()
	if err != nil {
		return "", err
	}
	return result, j.add(entry{key, &result})
}

func (j *Journal) add(e entry) error {
	line, err := json.Marshal(e)
	if err == nil {
		_, err = j.file.Write(append([]byte("\n"), line...))
	}
	return err
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }
