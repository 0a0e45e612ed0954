package wire

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// process is a [driver.Process] in memory, which has already exited unless
// exited is set.
type process struct {
	io.Reader
	io.WriteCloser
	exited chan struct{}
	err    error
	stderr string
}

func (*process) Kill()            {}
func (p *process) Stderr() string { return p.stderr }

func (p *process) Wait() error {
	if p.exited != nil {
		<-p.exited
	}
	return p.err
}

// serve returns the JSON lines that p prints, and why it ended.
func serve(p *process, host driver.Host) ([]string, error) {
	var got []string
	s := NewStream(p)
	s.Serve(host, func(line []byte) error {
		if !Valid(line) {
			return errors.New("not JSON")
		}
		got = append(got, string(line))
		return nil
	})
	<-s.Done()
	return got, s.Err()
}

func wantFailure(t *testing.T, err error, code event.Code, parts ...string) {
	t.Helper()
	if failure, ok := errors.AsType[*driver.Error](err); !ok || failure.Code != code {
		t.Fatalf("error = %v, want one with code %s", err, code)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error = %q, want it to hold %q", err, part)
		}
	}
}

func TestFraming(t *testing.T) {
	for name, c := range map[string]struct {
		output string
		want   []string
	}{
		"Unicode line separators": {"\"a\u2028b\u2029c\u0085😀\"\n2\n", []string{"\"a\u2028b\u2029c\u0085😀\"", "2"}},
		"CRLF and blank lines":    {"\r\n1\r\n\n\n2\r\n", []string{"1", "2"}},
		"a CR inside a line":      {"[1,\r2]\n", []string{"[1,\r2]"}},
		"no final newline":        {"1\n2", []string{"1", "2"}},
		"banners":                 {"Welcome!\n1\n[info] loaded\n2\n", []string{"1", "2"}},
		"bad UTF-8":               {"\"\xff\"\n", []string{"\"\xff\""}},
	} {
		got, _ := serve(&process{Reader: iotest.OneByteReader(strings.NewReader(c.output))}, nil)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: lines = %q, want %q", name, got, c.want)
		}
	}
}

func TestLongLinesArriveWhole(t *testing.T) {
	want := []string{strings.Repeat("x", 64<<10-1), strings.Repeat("y", 64<<10), strings.Repeat("0123456789", 4<<20), "z"}
	var got []string
	for line, err := range lines(strings.NewReader(strings.Join(want, "\r\n")), MaxLine) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, string(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d lines that differ from the %d sent", len(got), len(want))
	}
}

type endless struct{}

func (endless) Read(b []byte) (int, error) {
	clear(b)
	return len(b), nil
}

func TestALineOverTheLimitEndsTheStream(t *testing.T) {
	got, err := serve(&process{Reader: io.MultiReader(strings.NewReader("1\n"), endless{})}, nil)
	wantFailure(t, err, event.CodeTooLarge, "128 MiB")
	if !slices.Equal(got, []string{"1"}) {
		t.Errorf("lines = %q, want the one before it", got)
	}
}

func TestTheLimitIsPerLine(t *testing.T) {
	count := 0
	for _, err := range lines(strings.NewReader(strings.Repeat("12345\r\n", 9)), 5) {
		if count++; err != nil {
			t.Fatalf("line %d: %v", count, err)
		}
	}
	if count != 9 {
		t.Errorf("read %d lines, want 9", count)
	}
}

func TestACrashIsExplained(t *testing.T) {
	exit := &driver.ExitError{Status: 3, Stderr: "out of memory"}
	noise := strings.Repeat("an old banner\n", 1e4)
	_, err := serve(&process{Reader: strings.NewReader(noise + "1\nplease log in\n"), err: exit}, nil)
	wantFailure(t, err, event.CodeCrashed, "exit status 3", "out of memory", "please log in")
	if !errors.Is(err, exit) || len(err.Error()) > 2*skippedTail {
		t.Errorf("error of %d bytes, want a short one that wraps the exit", len(err.Error()))
	}

	_, err = serve(&process{Reader: strings.NewReader(""), stderr: "bye"}, nil)
	wantFailure(t, err, event.CodeCrashed, "exit status 0", "bye")
}

func TestAProcessThatOnlyClosesItsPipes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, toStdin := io.Pipe()
		stdin.Close()
		p := &process{Reader: strings.NewReader(""), WriteCloser: toStdin, exited: make(chan struct{})}
		defer close(p.exited)
		wantFailure(t, NewStream(p).Send(1), event.CodeCrashed, "stopped reading its input")
		_, err := serve(p, nil)
		wantFailure(t, err, event.CodeCrashed, "closed its output")
	})
}

func TestSendToADeadProcessReportsItsExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, toStdin := io.Pipe()
		stdin.Close()
		s := NewStream(&process{Reader: strings.NewReader(""), WriteCloser: toStdin, err: &driver.ExitError{Status: 1, Stderr: "bad flag"}})
		go s.Serve(nil, nil)
		wantFailure(t, s.Send(1), event.CodeCrashed, "bad flag")
	})
}

// trickle writes a byte at a time, and is not safe for concurrent use.
type trickle struct{ strings.Builder }

func (*trickle) Close() error { return nil }

func (w *trickle) Write(b []byte) (int, error) {
	for _, c := range b {
		w.WriteByte(c)
	}
	return len(b), nil
}

func TestSendWritesWholeLinesThatNodeCannotSplit(t *testing.T) {
	var stdin trickle
	s := NewStream(&process{WriteCloser: &stdin})
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() {
			if err := s.Send(map[string]any{"b": "x\n\u2028\xff", "a": Raw("[1,\n2]")}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if line := `{"a":[1,2],"b":"x\n\u2028` + "\uFFFD\"}\n"; stdin.String() != strings.Repeat(line, 50) {
		t.Errorf("wrote %q, want %q 50 times", stdin.String(), line)
	}
}

type nativeHost struct {
	driver.Host
	messages []string
}

func (h *nativeHost) Native(message []byte) { h.messages = append(h.messages, string(message)) }

func TestTheHostIsOfferedEveryMessage(t *testing.T) {
	var host nativeHost
	want, _ := serve(&process{Reader: strings.NewReader("{\"a\":1}\n{}\n")}, &host)
	if len(want) != 2 || !slices.Equal(host.messages, want) {
		t.Errorf("host got %q, want %q", host.messages, want)
	}
}
