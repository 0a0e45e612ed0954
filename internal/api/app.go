package api

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
)

const (
	appPolicy = "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; frame-src 'none'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// The names of the files in here change with their content.
	hashedFolder = "assets/"
)

// serveApp answers with a file of the app, or with its page, which has routes of its own.
func (s *Server) serveApp(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	if caller.Proof < access.Page {
		turnAway(w, r, "This browser is not logged in")
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		refuse(w, r, wrongMethod(w, r, http.MethodGet))
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	file, err := s.appFile(name)
	hashed := strings.HasPrefix(name, hashedFolder)
	if err != nil && !hashed {
		file, err = s.appFile("index.html")
	}
	if err != nil {
		refuse(w, r, rest.Problemf(rest.NotFound, "the app has no file %s; load the page again", r.URL.Path))
		return
	}
	h := w.Header()
	h.Set("Content-Security-Policy", appPolicy)
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Content-Type", file.mediaType)
	h.Set("ETag", file.tag)
	h.Set("Cache-Control", "private, no-cache")
	if hashed {
		h.Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	h.Add("Vary", "Accept-Encoding")
	data := file.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		h.Set("Content-Encoding", "gzip")
		data = file.packed
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

type appFile struct {
	plain, packed  []byte
	mediaType, tag string
}

func (s *Server) appFile(name string) (*appFile, error) {
	if file, ok := s.files.Load(name); ok {
		return file.(*appFile), nil
	}
	plain, err := fs.ReadFile(s.App, name)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(plain) // a buffer takes all
	_ = packer.Close()
	file := &appFile{plain, packed.Bytes(), appType(name, plain), fmt.Sprintf(`W/"%.8x"`, sha256.Sum256(plain))}
	s.files.Store(name, file)
	return file, nil
}

func appType(name string, data []byte) string {
	ext := path.Ext(name)
	if ext == ".css" { // the registry of Windows may say otherwise
		return "text/css; charset=utf-8"
	}
	if known := mime.TypeByExtension(ext); known != "" {
		return known
	}
	return http.DetectContentType(data)
}
