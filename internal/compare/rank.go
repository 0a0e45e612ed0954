package compare

import (
	"cmp"
	"slices"

	"github.com/reins/reins/event"
)

// Rule says how entrants are ranked.
const Rule = "Ranked by most passes, most runs completed, most passes that changed a file, lowest cost (if all who tie report it), then least time."

// A Standing sums up the attempts of one entrant.
type Standing struct {
	Rank     int    `json:"rank" doc:"It counts from 1."`
	Entrant  string `json:"entrant"`
	Attempts int    `json:"attempts"`
	Passed   int    `json:"passed"`
	Failed   int    `json:"failed"`
	Broken   int    `json:"broken"`
	// Mean leaves out broken runs, which would make an entrant look quick and cheap.
	Mean *Figures `json:"mean,omitzero" doc:"Over the attempts that passed or failed, if any did."`

	// fruitful counts the passes that changed a file, and last is the number of the last attempt.
	fruitful, last int
}

// Figures measure attempts. A nil one is unknown, which is not zero.
type Figures struct {
	Seconds  float64  `json:"seconds"`
	Tokens   *int64   `json:"tokens,omitzero" doc:"Left out unless every attempt reported it, as is the cost."`
	CostUSD  *float64 `json:"cost_usd,omitzero"`
	Notional bool     `json:"notional,omitzero" doc:"Set if a subscription covers the cost."`
	Changes  DiffSize `json:"changes"`
}

// Mean returns the mean figures of one attempt or more.
func Mean(attempts ...Attempt) Figures {
	var (
		f               Figures
		usage           event.Usage
		counted, priced int
	)
	for _, a := range attempts {
		f.Seconds, usage = f.Seconds+a.Seconds, usage.Add(a.Usage)
		if a.Usage.Input != nil || a.Usage.Output != nil {
			counted++
		}
		if a.Usage.CostUSD != nil {
			priced++
		}
		if c := a.Changes; c != nil {
			f.Changes = DiffSize{f.Changes.Files + c.Files, f.Changes.Added + c.Added, f.Changes.Removed + c.Removed}
		}
	}
	n := len(attempts)
	share := func(total int) int { return (total + n - 1) / n } // upwards, so that a little is not nothing
	f.Seconds /= float64(n)
	f.Changes = DiffSize{share(f.Changes.Files), share(f.Changes.Added), share(f.Changes.Removed)}
	if counted == n {
		f.Tokens = new(usage.Tokens() / int64(n))
	}
	if priced == n {
		f.CostUSD, f.Notional = new(*usage.CostUSD/float64(n)), usage.Notional
	}
	return f
}

func standing(entrant string, attempts []Attempt) Standing {
	s := Standing{Entrant: entrant}
	var completed []Attempt
	for _, a := range attempts {
		if a.Entrant != entrant {
			continue
		}
		s.Attempts, s.last = s.Attempts+1, a.Number
		switch a.State {
		case Passed:
			s.Passed, completed = s.Passed+1, append(completed, a)
			if a.Changed() {
				s.fruitful++
			}
		case Failed:
			s.Failed, completed = s.Failed+1, append(completed, a)
		case Broken:
			s.Broken++
		}
	}
	if len(completed) > 0 {
		s.Mean = new(Mean(completed...))
	}
	return s
}

// byResults puts the better of two first, whatever they spent.
func byResults(a, b Standing) int {
	return cmp.Or(cmp.Compare(b.Passed, a.Passed), cmp.Compare(b.Failed, a.Failed), cmp.Compare(b.fruitful, a.fruitful))
}

// order sorts standings by [Rule], and numbers them. Equals keep their order.
func order(standings []Standing) {
	slices.SortStableFunc(standings, byResults)
	for rest := standings; len(rest) > 0 && rest[0].Mean != nil; {
		n := 1
		for n < len(rest) && byResults(rest[0], rest[n]) == 0 {
			n++
		}
		// If cost decided between some and time between others, three could beat each other in a ring.
		priced := !slices.ContainsFunc(rest[:n], func(s Standing) bool { return s.Mean.CostUSD == nil })
		slices.SortStableFunc(rest[:n], func(a, b Standing) int {
			if priced && *a.Mean.CostUSD != *b.Mean.CostUSD {
				return cmp.Compare(*a.Mean.CostUSD, *b.Mean.CostUSD)
			}
			return cmp.Compare(a.Mean.Seconds, b.Mean.Seconds)
		})
		rest = rest[n:]
	}
	for i := range standings {
		standings[i].Rank = i + 1
	}
}

// rank works out the ranking and, once the comparison has ended, the winners.
func (c *Comparison) rank() {
	c.Ranking = make([]Standing, len(c.Entrants))
	for i, entrant := range c.Entrants {
		c.Ranking[i] = standing(entrant, c.Attempts)
	}
	order(c.Ranking)
	if !c.State.Ended() {
		return
	}
	for _, task := range c.Tasks {
		for _, s := range c.Ranking {
			if best := c.best(s.Entrant, task.Name); best.State == Passed {
				best.Winner = true
				break
			}
		}
	}
}

// best returns the best of an entrant's attempts at a task.
func (c *Comparison) best(entrant, task string) *Attempt {
	var rounds []Standing
	for i, a := range c.Attempts {
		if a.Entrant == entrant && a.Task == task {
			rounds = append(rounds, standing(entrant, c.Attempts[i:i+1]))
		}
	}
	order(rounds)
	return &c.Attempts[rounds[0].last-1]
}
