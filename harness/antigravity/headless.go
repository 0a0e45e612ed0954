package antigravity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A headless transport starts a process for each prompt, as only a new one can
// have other permissions, and only a signal stops one.
type headless struct {
	cfg      driver.Config
	version  version
	confined bool
	// conversation is empty until the first process names it.
	conversation string
}

const (
	skipPermissions = "--dangerously-skip-permissions"
	// stopWait is how long a process has to save its conversation.
	stopWait = 2 * time.Second
)

func (h *headless) Open(_ context.Context, nativeID string) error {
	h.conversation = nativeID
	if len(h.cfg.Harness.Options) > 0 {
		return outdated(event.CodeUnsupported, "takes no options before version %s", firstWithACP)
	}
	return nil
}

func (*headless) HubTerms() driver.HubTerms { return driver.HubTerms{Unreachable: true} }

func (h *headless) Models(ctx context.Context) ([]driver.Model, error) {
	return listModels(ctx, h.cfg.Harness)
}

// compose returns a turn as text that is taken for no command.
func compose(t *driver.Turn) string {
	text := t.Text
	if t.Context != "" {
		text = t.Context + "\n\n" + text
	}
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		text = "\u2060" + text // a word joiner, which it does not trim
	}
	var files strings.Builder
	for _, f := range slices.Concat(t.Images, t.Files) {
		fmt.Fprintf(&files, "\n\nThe attached file %q is at %s", f.Name, f.Path)
	}
	return text + files.String()
}

func (h *headless) args(t *driver.Turn, unchecked bool) []string {
	// Its own limit is five minutes in early versions, where zero is not "none".
	args := []string{"--output-format=stream-json", "--print-timeout=720h"}
	set := func(flag, value string) {
		if value != "" {
			args = append(args, flag+"="+value)
		}
	}
	set("--conversation", h.conversation)
	set("--model", t.Model)
	set("--effort", t.Effort)
	for _, dir := range slices.Concat(h.cfg.Policy.Dirs, h.cfg.Policy.ReadDirs) {
		set("--add-dir", dir)
	}
	if h.cfg.Policy.Permission == driver.ReadOnly && !h.confined {
		set("--mode", "plan")
	}
	if unchecked {
		args = append(args, skipPermissions)
	}
	return append(args, h.cfg.Harness.Args...)
}

// inline returns a prompt as arguments, for a version that cannot read one.
func inline(prompt, goos string) ([]string, error) {
	// Linux takes 128 KiB in one argument, and Windows 32,767 characters in all.
	size, limit := len(prompt), 120<<10
	if goos == "windows" {
		size, limit = size+strings.Count(prompt, `"`)+strings.Count(prompt, `\`), 28<<10
	}
	switch {
	case size > limit:
		return nil, outdated(event.CodeTooLarge, "takes a prompt of at most %d KiB before version %s", limit>>10, firstWithStdin)
	case strings.ContainsRune(prompt, 0):
		return nil, outdated(event.CodeUnsupported, "takes no NUL in a prompt before version %s", firstWithStdin)
	case strings.HasPrefix(prompt, "-"):
		prompt = " " + prompt
	}
	return []string{"-p", prompt}, nil
}

// run sends one prompt to a new process, and returns once that is gone.
func (h *headless) run(ctx context.Context, t *driver.Turn, m *mapper, prompt string, unchecked bool) (err error) {
	m.leg = leg{}
	input := []string{"--input-format=stream-json"}
	if h.version.before(firstWithStdin) {
		if input, err = inline(prompt, runtime.GOOS); err != nil {
			return err
		}
	}
	scope := new(driver.Scope)
	h.cfg.Scope.Defer(scope.Close)
	process, err := h.cfg.Harness.Start(ctx, driver.Command{
		Args: append(h.args(t, unchecked), input...), Env: []string{noUpdate}, Dir: h.cfg.Dir, Scope: scope,
	})
	if err != nil {
		return err
	}

	// Its output is read and its input written aside, so that either can be stopped.
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stream := wire.NewStream(process)
	go stream.Serve(h.cfg.Host, func(line []byte) error { return h.read(running, abort, m, line) })
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		if !h.version.before(firstWithStdin) {
			_ = stream.Send(map[string]any{"event": "user", "message": map[string]string{"content": prompt}}) // its exit says why
		}
		_ = process.Close()
	}()
	select {
	case <-stream.Done():
	case <-running.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWait)
	defer cancel()
	_ = scope.Close(grace) // how it ended is in the stream
	<-sent
	<-stream.Done()

	return cmp.Or(ctx.Err(), context.Cause(running), m.failure(stream.Err(), process.Stderr()))
}

func (h *headless) read(running context.Context, abort context.CancelCauseFunc, m *mapper, line []byte) error {
	var msg message
	if err := wire.Unmarshal(line, &msg); err != nil {
		return err
	}
	switch id := cmp.Or(msg.Conversation, msg.Init.Conversation); {
	case errors.Is(context.Cause(running), driver.ErrSessionGone):
	case msg.Step != nil:
		m.step(msg.Step)
	case msg.Result != nil:
		m.finish(msg.Result)
	case id == "":
	case h.conversation != "" && h.conversation != id: // it only warns, and begins another
		abort(fmt.Errorf("%w: no conversation %s", driver.ErrSessionGone, h.conversation))
	default:
		h.conversation = id
		h.cfg.Host.Identify(id)
		if msg.Init.Model != "" {
			m.sink.Model(msg.Init.Model)
		}
	}
	return nil
}
