//go:build linux

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/testbed"
)

var storedSessions = flag.Int("growth.sessions", 100_000, "the sessions of BenchmarkManySessions")

// fill has a function write to the user's store.
func (u *user) fill(write func(*store.Store)) {
	st, err := store.Open(u.t.Context(), filepath.Join(u.ReinsHome, "reins.db"))
	must(u.t, err)
	write(st)
	must(u.t, st.Close())
}

// logTurns adds a session with so many turns, each of a prompt and of steps of 20 events.
func logTurns(t testing.TB, st *store.Store, record store.Session, turns, steps int, text func() string) {
	record.ID, record.Settings = store.NewID("ses"), `{"harness":"load"}`
	must(t, st.Create(t.Context(), record))
	w, err := st.Own(t.Context(), record.ID, func() {})
	must(t, err)
	log, usage := w.Backlog(), event.Usage{Input: new(int64(1000)), Output: new(int64(100))}
	for range turns {
		run := store.NewID("run")
		add := func(data event.Data) {
			log.Append(event.Event{Time: time.Now(), Run: run, Source: event.Source{Harness: "load"}, Data: data})
		}
		add(event.RunStarted{})
		add(event.MessageUser{ID: run + ".u", Text: text()})
		for step := range steps {
			id, said := fmt.Sprint(run, ".", step), strings.Repeat("a few more words ", 16)
			for range 16 {
				add(event.MessageDelta{ID: id, Text: "a few more words "})
			}
			add(event.MessageCompleted{ID: id, Text: said})
			add(event.ToolStarted{ID: id, Kind: event.Shell, Command: "go test ./..."})
			add(event.ToolCompleted{ID: id, Kind: event.Shell, Command: "go test ./...", Output: strings.Repeat("ok  example.com/pkg\n", 10)})
			add(event.UsageUpdated(usage))
		}
		if steps == 0 {
			add(event.MessageCompleted{ID: run + ".m", Text: text()})
		}
		if add(event.RunCompleted{Usage: usage}); log.Size() > 4<<20 {
			must(t, log.Commit())
		}
	}
	must(t, log.Commit())
	must(t, w.Close())
}

// timed runs a command, and returns its time and what it printed.
func (u *user) timed(args ...string) (time.Duration, outcome) {
	var s samples
	o := s.take(u, append([]string{testbed.Binary(u.t)}, args...)...)
	return s[0].Wall, o
}

// get returns the time of a request, and the answer.
func (h *host) get(path string) (time.Duration, string) {
	began := time.Now()
	body, err := h.do(http.MethodGet, path, "application/json", nil)
	must(h.t, err)
	defer body.Close()
	text, err := io.ReadAll(body)
	must(h.t, err)
	return time.Since(began), string(text)
}

// BenchmarkLongSession compares a session of 1,000,000 events with one of 10,000, each
// in a home of its own: made of ordinary turns with two tool calls, or of four huge ones.
func BenchmarkLongSession(b *testing.B) {
	testbed.Isolated(b)
	b.Run("turns", func(b *testing.B) { compareSessions(b, func(events int) (int, int) { return events/43 + 1, 2 }) })
	b.Run("runs", func(b *testing.B) { compareSessions(b, func(events int) (int, int) { return 4, events / 80 }) })
}

func compareSessions(b *testing.B, shape func(events int) (turns, steps int)) {
	const strangers = 100
	type side struct {
		*user
		server *host
		times  tally
	}
	var sides []side
	for _, events := range []int{10_000, 1_000_000} {
		u := withLoadagent(b)
		must(b, os.RemoveAll(u.Path(".git")))
		var more strings.Builder
		for i := range strangers {
			fmt.Fprintf(&more, "[harness.new%d]\ndriver = 'acp'\ncommand = [%q]\n", i, testbed.Loadagent(b)[0])
		}
		u.configure(u.ReadFile(filepath.Join(u.ReinsHome, "config.toml")) + more.String())
		u.fill(func(st *store.Store) {
			turns, steps := shape(events)
			logTurns(b, st, store.Session{Name: session, Dir: u.Dir}, turns, steps, func() string { return "Mend the tests." })
		})
		sides = append(sides, side{user: u, times: tally{}})
	}
	for i, s := range sides {
		h := s.reinsHost()
		defer h.stop()
		first, _ := h.get("/v1/sessions/" + session + "/usage") // which stores a subtotal
		s.times.add("first-usage", first)
		sides[i].server = h
	}

	// Reading comes first, while the turns that are added below do not hide the long ones.
	read := func(s side) {
		took, shown := s.timed("sessions", "show", session)
		mentions(b, shown.stdout, "a few more words", "go test ./...")
		s.times.add("show", took)
		var sum time.Duration
		for path, want := range map[string]string{"": `"last_seq"`, "/recap": `"run.completed"`, "/usage": `"input_tokens"`, "/requests": `"items"`} {
			took, answer := s.server.get("/v1/sessions/" + session + path)
			mentions(b, answer, want)
			sum += took
		}
		s.times.add("open", sum)
	}
	turn := func(s side, name, harness string, switches bool) {
		took, o := s.timed("run", "--session", session, "--harness", harness, "--format", "json", "echo hi")
		sameText(b, "the answer", o.streamed(), "hi")
		if switches && only[event.HarnessSwitched](o).Turns == 0 {
			b.Fatalf("nothing was handed over\n%s", o)
		}
		s.times.add(name, took)
	}
	rounds := 0
	for ; b.Loop(); rounds++ {
		read(sides[0])
		read(sides[1])
	}
	for _, s := range sides {
		s.answers() // so that its own harness has seen it all
	}
	for i := range min(rounds, strangers) {
		for _, s := range sides {
			turn(s, "turn", "load", false)
			turn(s, "switch", fmt.Sprint("new", i), true)
			turn(s, "back", "load", true)
		}
	}
	b.ReportMetric(0, "ns/op")
	for name := range sides[0].times {
		short, long := quantile(sides[0].times[name], 0.5), quantile(sides[1].times[name], 0.5)
		b.ReportMetric(milliseconds(long), name+"-ms")
		b.ReportMetric(float64(long)/float64(short), name+"-long/short")
	}
}

// BenchmarkManySessions lists and searches 100,000 named sessions, each with a turn.
// Nine in ten are in one folder.
func BenchmarkManySessions(b *testing.B) {
	const writers, page = 50, 50
	sessions := *storedSessions
	testbed.Isolated(b)
	u := withLoadagent(b)
	other := u.Mkdir("other")
	u.fill(func(st *store.Store) {
		var writing sync.WaitGroup
		for first := range writers {
			writing.Go(func() {
				random := rand.New(rand.NewPCG(uint64(first), 0))
				for i := first; i < sessions; i += writers {
					record := store.Session{Name: fmt.Sprint("task-", i), Dir: u.Dir}
					if i%10 == 0 {
						record.Dir = other
					}
					logTurns(b, st, record, 1, 0, func() string {
						words := []string{"Everywhere"}
						for range 20 {
							words = append(words, fmt.Sprintf("%x", 0x10000+random.IntN(5000)*97))
						}
						for word, oneIn := range map[string]int{"zebra": 20_000, "seldom": 100, "often": 20} {
							if (i/writers*7+first*41)%oneIn == 0 || word == "zebra" && i == sessions/2 {
								words = append(words, word)
							}
						}
						return strings.Join(words, " ")
					})
				}
			})
		}
		writing.Wait()
	})
	h := u.reinsHost()
	defer h.stop()
	type list struct {
		Items []struct{ ID string }
		Next  string
	}
	fetch := func(query string) (took time.Duration, l list) {
		took, answer := h.get("/v1/sessions?" + query)
		must(b, json.Unmarshal([]byte(answer), &l))
		return took, l
	}
	var later list
	for range sessions / 5000 {
		_, later = fetch("limit=1000&cursor=" + later.Next)
	}

	for _, c := range []struct {
		name, query string
		args        []string
		least       int
	}{
		{"list", "", []string{"list"}, page},
		{"folder", "dir=" + other, []string{"list", "--dir", other}, page},
		{"empty folder", "dir=" + u.Home, []string{"list", "--dir", u.Home}, 0},
		{"rare word", "search=zebra", []string{"search", "zebra"}, 1},
		{"one in 100", "search=seldom", []string{"search", "seldom"}, page},
		{"one in 20", "search=often", []string{"search", "often"}, page},
		{"in every one", "search=everywhere", []string{"search", "everywhere"}, page},
		{"rare and common", "search=everywhere+zebra", []string{"search", "everywhere", "zebra"}, 1},
		{"name", "search=task-4321", []string{"search", "task-4321"}, 1},
		{"later page", "cursor=" + later.Next, nil, page},
		{"later page of a search", "search=everywhere&cursor=" + later.Next, nil, page},
	} {
		b.Run(c.name, func(b *testing.B) {
			times := tally{}
			for b.Loop() {
				took, found := fetch(fmt.Sprintf("limit=%d&%s", page, c.query))
				if times.add("http", took); len(found.Items) < c.least {
					b.Fatalf("got %d sessions, want %d at least", len(found.Items), c.least)
				}
				if c.args != nil {
					took, o := u.timed(append([]string{"sessions"}, c.args...)...)
					if times.add("cli", took); strings.Count(o.stdout, "task-") != len(found.Items) {
						b.Fatalf("want %d sessions\n%s", len(found.Items), o)
					}
				}
			}
			times.report(b)
		})
	}
	b.Run("chores", func(b *testing.B) {
		times := tally{}
		for b.Loop() {
			took, metrics := h.get("/metrics")
			mentions(b, metrics, fmt.Sprint(`reins_sessions{state="idle"} `, sessions))
			times.add("metrics", took)
			took, _ = h.get("/v1/inbox")
			times.add("inbox", took)
			took, o := u.timed("run", "--continue", "--format", "quiet", "echo hi")
			sameText(b, "the answer", o.stdout, "hi\n")
			times.add("continue", took)
			took, _ = u.timed("flow", "list")
			times.add("flows", took)
		}
		times.report(b)
	})
}

// report gives the median of each name.
func (t tally) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name, times := range t {
		b.ReportMetric(milliseconds(quantile(times, 0.5)), name+"-ms")
	}
}
