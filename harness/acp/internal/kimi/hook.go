package kimi

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net"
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

// A Call is what the hook is told.
type Call struct {
	ID    string          `json:"tool_call_id"`
	Name  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
}

// relay puts a call to the listener that the file names.
func relay(file string, call io.Reader) (verdict driver.Verdict, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return verdict, err
	}
	address, token, _ := strings.Cut(string(text), " ")
	conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return verdict, err
	}
	defer conn.Close()
	if _, err := io.Copy(conn, io.MultiReader(strings.NewReader(token), call)); err != nil {
		return verdict, err
	}
	err = json.NewDecoder(conn).Decode(&verdict)
	return verdict, err
}

// Listen has decide answer each call while cfg's Scope lasts, and returns the
// hook's command. A hook that fails in any way blocks its call.
func Listen(ctx context.Context, cfg driver.Config, decide func(Call) driver.Verdict) (command string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir, err := scratch.Make(cfg)
	if err != nil {
		return "", err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	cfg.Scope.Defer(func(context.Context) error { return listener.Close() })
	file, token := filepath.Join(dir, "gate"), rand.Text()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn, token, decide)
		}
	}()
	command = fmt.Sprintf("%s %s %s || exit %d", quote(self), hookFlag, quote(file), blocked)
	return command, os.WriteFile(file, []byte(listener.Addr().String()+" "+token), 0o600)
}

func serve(conn net.Conn, token string, decide func(Call) driver.Verdict) {
	defer conn.Close()
	offered := make([]byte, len(token))
	err := conn.SetReadDeadline(time.Now().Add(time.Minute))
	_, readErr := io.ReadFull(conn, offered)
	if cmp.Or(err, readErr) != nil || subtle.ConstantTimeCompare(offered, []byte(token)) != 1 {
		return
	}
	var call Call
	if json.NewDecoder(conn).Decode(&call) == nil {
		_ = json.NewEncoder(conn).Encode(decide(call)) // a hook that is gone has allowed nothing
	}
}

// quote makes a path one word for the shell that Node.js uses.
func quote(path string) string {
	if runtime.GOOS == "windows" {
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
