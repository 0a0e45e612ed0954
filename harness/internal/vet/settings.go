package vet

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/textfile"
	"github.com/reins/reins/internal/wire"
)

// ReadJSON decodes a settings file, which may have comments. One that is missing
// or blank leaves v as it is.
func ReadJSON(path string, v any) error {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return nil
	}
	if err != nil {
		return &driver.Error{Err: err, Fix: "Mend that file, then try again."}
	}
	plain, err := hujson.Standardize([]byte(text))
	if err == nil {
		err = wire.Unmarshal(plain, v)
	}
	if err != nil {
		return &driver.Error{Err: fmt.Errorf("cannot read %s: %w", path, err), Fix: "Mend that file, then try again."}
	}
	return nil
}
