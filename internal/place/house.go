package place

import (
	"errors"
	"maps"
	"time"
)

// keepHouse sees to what no ring tells of.
func (w *Worker) keepHouse() {
	var awaited map[string]string
	for {
		select {
		case <-time.After(tick):
		case <-w.open.Done():
			return
		}
		var err error
		awaited, err = w.fetchLost(awaited)
		w.complain("tidying the node's work", errors.Join(err, w.findFolders(), w.clearQueue()))
	}
}

// fetchLost takes the jobs that have been awaited since the last tick, and returns
// those that are now. A ticket is lost if its assigner dies before it is on the
// queue, or if the database goes away just as it is taken off.
func (w *Worker) fetchLost(before map[string]string) (awaited map[string]string, err error) {
	awaited, err = w.Store.Tickets(w.open, w.Process.Latest().ID)
	w.mu.Lock()
	maps.DeleteFunc(awaited, func(_, ticket string) bool { return w.taken[ticket] })
	w.mu.Unlock()
	for id, ticket := range awaited {
		if before[id] == ticket {
			w.deliver(id)
		}
	}
	return awaited, err
}

// findFolders takes back the node's word that it lacks a folder, once it has it.
func (w *Worker) findFolders() error {
	w.mu.Lock()
	absent := maps.Clone(w.absent)
	w.mu.Unlock()
	for dir, missed := range absent {
		if Absent(dir) && time.Since(missed) < absenceKept {
			continue
		}
		if err := w.Store.SetAbsent(w.open, w.Process.Latest().ID, dir, false); err != nil {
			return err
		}
		w.mu.Lock()
		if w.absent[dir].Equal(missed) {
			delete(w.absent, dir)
		}
		w.mu.Unlock()
		w.Process.Ring(topic)
	}
	return nil
}

func (w *Worker) clearQueue() error {
	if !w.delivered.Swap(false) {
		return nil
	}
	return w.dbos.Clear(w.open, queueOf(w.member.Self()))
}
