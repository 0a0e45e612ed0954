package api

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
)

// login trades a link's code for a login. The key goes to the page in a fragment,
// which a browser sends to nobody.
func (s *Server) login(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	if r.Method != http.MethodGet || r.Header.Get("Sec-Purpose") != "" { // a preview or a prefetch must not use it up
		turnAway(w, r, "This link is for opening in a browser")
		return
	}
	switch key, err := s.Gate.Login(w, r); {
	case err == nil:
		forward(w, r, "/#key="+key)
	case !errors.Is(err, access.ErrBadLink):
		refuse(w, r, s.problem(r.Context(), fmt.Errorf("keeping the login: %w", err)))
	case caller.Proof >= access.Page:
		forward(w, r, "/")
	default:
		turnAway(w, r, "This link has expired or has been used")
	}
}

// forward sends a browser on within the server. A redirect from a link on another
// site counts as that site's, and would arrive without the cookie.
func forward(w http.ResponseWriter, r *http.Request, target string) {
	if r.Header.Get("Sec-Fetch-Site") != "cross-site" {
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	w.Header().Set("Refresh", "0; url="+target)
	sendNote(w, http.StatusOK, "Opening Reins", `<a href="`+html.EscapeString(target)+`">Continue</a>`)
}

// turnAway tells a person, or else a program, how to get in.
func turnAway(w http.ResponseWriter, r *http.Request, why string) {
	if r.Method != http.MethodGet || !strings.Contains(r.Header.Get("Accept"), "text/html") {
		refuse(w, r, rest.Problemf(rest.Unauthorized, "%s. Open a new link from `reins web` or `reins tokens link`; the API is under /v1", why))
		return
	}
	w.Header().Set("WWW-Authenticate", `Bearer realm="reins"`)
	sendNote(w, http.StatusUnauthorized, why,
		"Press <kbd>Enter</kbd> in the terminal where <code>reins web</code> is running, or run <code>reins tokens link</code>, "+
			"and open the link that it prints. Each link works once.")
}

const (
	notePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reins</title>
<link rel="icon" href="data:,">
<style>%s</style>
<main><h1>%s</h1><p>%s</p></main>
</html>
`
	noteStyle = `:root{color-scheme:light dark;background:Canvas;color:CanvasText}
body{display:grid;place-items:center;min-height:90vh;margin:0;font:16px/1.6 system-ui,sans-serif}
main{max-width:28rem;padding:1.5rem}
h1{margin:0;font-size:1.3rem;line-height:1.3}
code,kbd{padding:.1em .35em;border-radius:.3em;background:#8883;font:.9em ui-monospace,monospace;white-space:nowrap}`
)

// sendNote answers with a page that needs nothing of the app. Its texts are HTML.
func sendNote(w http.ResponseWriter, status int, heading, text string) {
	style := sha256.Sum256([]byte(noteStyle))
	w.Header().Set("Content-Security-Policy",
		"default-src 'none'; img-src data:; frame-ancestors 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(style[:])+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintf(w, notePage, noteStyle, heading, text)
}
