package mount

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/wire"
)

// A program is a link to a server on stdio.
type program struct {
	def  config.MCP
	opts Options

	process *proc.Process
	// sifted is closed at the end of stdout. Stray is then the last line there
	// that was no message, and overlong is set if a line was over the limit.
	sifted   chan struct{}
	stray    string
	overlong bool
}

func (p *program) open(ctx context.Context) (mcp.Connection, error) {
	spec, err := p.spec()
	if err == nil {
		p.process, err = proc.Start(spec)
	}
	if err != nil {
		return nil, err
	}
	messages, feed := io.Pipe()
	p.sifted = make(chan struct{})
	go p.sift(feed)
	return (&mcp.IOTransport{Reader: messages, Writer: p.process, MaxLineLength: -1}).Connect(ctx)
}

func (p *program) spec() (spec proc.Spec, err error) {
	if len(p.def.Command) == 0 || p.def.Command[0] == "" {
		return spec, errors.New("no program is named")
	}
	var own []string
	for _, name := range slices.Sorted(maps.Keys(p.def.Env)) {
		own = append(own, name+"="+p.def.Env[name])
	}
	spec = proc.Spec{Args: p.def.Command[1:], Env: proc.Environ(p.opts.Env, own), Dir: fspath.From(p.opts.Dir, p.def.Dir), Lock: p.opts.Lock}
	name := p.def.Command[0]
	if filepath.Base(name) != name {
		name = fspath.From(spec.Dir, name)
	}
	spec.Path, err = proc.Find(name, spec.Env)
	return spec, err
}

// sift passes on the messages in stdout, where many servers also log.
func (p *program) sift(feed io.WriteCloser) {
	defer close(p.sifted)
	lines := bufio.NewScanner(p.process)
	lines.Buffer(nil, wire.MaxLine)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if message := messageIn(line); message != nil {
			_, _ = feed.Write(append(slices.Clip(message), '\n')) // the session may be over
		} else if len(line) > 0 {
			p.stray = string(line)
		}
	}
	p.overlong = lines.Err() != nil
	_ = feed.Close()
	_, _ = io.Copy(io.Discard, p.process)
}

// messageIn returns the message in a line, or nil.
func messageIn(line []byte) []byte {
	start := bytes.IndexByte(line, '{')
	if start < 0 || !wire.Valid(line[start:]) {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line[start:])
	// A response may follow an unfinished log line. A request there is one of
	// ours, which the server has logged.
	if _, response := message.(*jsonrpc.Response); err != nil || start > 0 && !response {
		return nil
	}
	return line[start:]
}

func (p *program) stop(ctx context.Context) {
	if p.process != nil {
		_ = p.process.Stop(ctx) // explain says how it ended
		<-p.sifted
	}
}

func (p *program) explain(err error) string {
	if p.process == nil {
		return fmt.Sprintf("%v; install it, or correct its command in config.toml", err)
	}
	const fix = "; run its command in a terminal to see why"
	cause := err.Error()
	_, late := errors.AsType[lateness](err)
	switch exit, _ := errors.AsType[*driver.ExitError](p.process.Wait()); {
	case late:
	case isReply(err):
		cause += fix
	case p.overlong:
		cause = fmt.Sprintf("it sent a line over the limit of %d MiB; ask for less at a time", wire.MaxLine>>20)
	case exit != nil:
		cause = fmt.Sprintf("it exited with status %d%s", exit.Status, fix)
	default:
		cause = fmt.Sprintf("it stopped (%v)%s", err, fix)
	}
	if said := cmp.Or(strings.TrimSpace(p.process.Stderr()), p.stray); said != "" {
		cause += ". It wrote: " + said
	}
	return cause
}
