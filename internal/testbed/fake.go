package testbed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const fakeFlag = "-testbed.fake="

var fakes = map[string]func(*Peer){}

// Fake returns a command that runs script in a new process of the test binary.
// Call it in a package-level variable, so that the new process has the script too:
//
//	var mute = testbed.Fake("mute", func(p *testbed.Peer) {
//		p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
//		p.Hang()
//	})
//
// Arguments appended to the command become [Peer.Args]. When script returns, the
// process reads its stdin to the end and exits with status 0.
func Fake(name string, script func(*Peer)) []string {
	if here != nil || fakes[name] != nil {
		panic("testbed: the fake " + name + " must be declared once, in a package-level variable")
	}
	fakes[name] = script
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return []string{self, fakeFlag + name}
}

// serveFake does not return in the process of a fake.
func serveFake() {
	if len(os.Args) < 2 {
		return
	}
	name, ok := strings.CutPrefix(os.Args[1], fakeFlag)
	if !ok {
		return
	}
	script := fakes[name]
	if script == nil {
		exit(0, fmt.Errorf("there is no fake named %s", name))
	}
	p := &Peer{Args: os.Args[2:], in: bufio.NewReader(os.Stdin)}
	if bed := os.Getenv(bedVariable); bed != "" {
		if err := p.openTranscript(bed); err != nil {
			exit(0, err)
		}
	}
	script(p)
	for {
		p.Read()
	}
}

// A transcript is a file of a fake's arguments, and then each line that it read.
func transcript(bed string, start int) string {
	return filepath.Join(bed, "fake-"+strconv.Itoa(start))
}

func (p *Peer) openTranscript(bed string) (err error) {
	for p.Start = 1; ; p.Start++ {
		p.transcript, err = os.OpenFile(transcript(bed, p.Start), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) {
		return nil // a fake in a read-only sandbox leaves none
	}
	if err == nil {
		_, err = p.transcript.Write(append(encode(p.Args), '\n'))
	}
	return err
}

// A Transcript is what one process of a fake was given.
type Transcript struct {
	Args     []string
	Received []Message
}

// Transcripts returns one for each fake that has started in the bed, in order.
func (b *Bed) Transcripts() []Transcript {
	b.t.Helper()
	var all []Transcript
	for start := 1; b.Exists(transcript(b.root, start)); start++ {
		var t Transcript
		for line := range bytes.Lines([]byte(b.ReadFile(transcript(b.root, start)))) {
			line, whole := bytes.CutSuffix(line, []byte("\n"))
			switch {
			case !whole: // it is being written
			case t.Args == nil:
				must(b.t, Message(line).Decode(&t.Args))
			default:
				t.Received = append(t.Received, line)
			}
		}
		all = append(all, t)
	}
	return all
}

// Received returns the lines that the bed's fakes have read so far. Given kinds,
// it keeps only messages of those; see [Message.Kind].
func (b *Bed) Received(kinds ...string) []Message {
	b.t.Helper()
	var messages []Message
	for _, t := range b.Transcripts() {
		for _, m := range t.Received {
			if len(kinds) == 0 || slices.Contains(kinds, m.Kind()) {
				messages = append(messages, m)
			}
		}
	}
	return messages
}
