package kimi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/scratch"
)

// A hook is a command, so Kimi Code runs this very program with hookFlag. It is
// entered from init, as the guard is, so that an embedder calls nothing.
const hookFlag = "--reins-kimi-hook"

// blocked is the only exit status that stops a call.
const blocked = 2

func init() {
	if len(os.Args) != 3 || os.Args[1] != hookFlag {
		return
	}
	verdict, err := relay(os.Args[2], os.Stdin)
	if err != nil {
		verdict = driver.Verdict{Reason: "Reins could not decide this call: " + err.Error()}
	}
	if !verdict.Allow {
		fmt.Fprintln(os.Stderr, verdict.Reason)
		os.Exit(blocked)
	}
	os.Exit(0)
}

// A Gate is where the hook posts each call, to get a [driver.Verdict].
type Gate struct {
	URL string
	// Wait must be less than the hook's timeout, at which the call would go ahead.
	Wait time.Duration
}

// Command returns the hook's, which blocks its call if it fails in any way. The
// secret URL stays out of it, in a file that lasts as long as cfg's Scope.
func (g Gate) Command(cfg driver.Config) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir, err := scratch.Make(cfg)
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, "gate.json")
	return fmt.Sprintf("%s %s %s || exit %d", quote(self), hookFlag, quote(file), blocked), scratch.WriteJSON(file, g)
}

// relay puts a call to the Gate in the file.
func relay(file string, call io.Reader) (verdict driver.Verdict, err error) {
	var gate Gate
	text, err := os.ReadFile(file)
	if err = cmp.Or(err, json.Unmarshal(text, &gate)); err != nil {
		return verdict, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), gate.Wait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, gate.URL, call)
	if err != nil {
		return verdict, err
	}
	// A Client would take a proxy, and quote the URL in its errors.
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return verdict, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&verdict)
	return verdict, err
}

// quote makes a path one word for the shell that Node.js uses.
func quote(path string) string {
	if runtime.GOOS == "windows" {
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
