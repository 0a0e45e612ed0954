package store

import "github.com/reins/reins/event"

// A streamKey is equal for deltas that continue one text.
type streamKey struct{ typ, id string }

// splitDelta returns zero values for data that is no delta.
func splitDelta(data event.Data) (streamKey, string) {
	switch d := data.(type) {
	case event.MessageDelta:
		return streamKey{d.Type(), d.ID}, d.Text
	case event.ThoughtDelta:
		return streamKey{d.Type(), d.ID}, d.Text
	case event.ToolDelta:
		return streamKey{d.Type(), d.ID}, d.Output
	case event.Notice:
		if d.Run != "" { // late output, which streams as a message does
			return streamKey{d.Type(), d.Run}, d.Text
		}
	}
	return streamKey{}, ""
}

// joinDelta returns data with that text, if it is a delta.
func joinDelta(data event.Data, text []byte) event.Data {
	if len(text) == 0 {
		return data
	}
	switch d := data.(type) {
	case event.MessageDelta:
		d.Text = string(text)
		return d
	case event.ThoughtDelta:
		d.Text = string(text)
		return d
	case event.ToolDelta:
		d.Output = string(text)
		return d
	case event.Notice:
		d.Text = string(text)
		return d
	}
	return data
}

// textSize is roughly the memory that data holds, where that can be much.
func textSize(data event.Data) int {
	switch d := data.(type) {
	case event.ToolStarted:
		return len(d.Input) + len(d.Diff)
	case event.ToolCompleted:
		return len(d.Output) + len(d.Diff)
	case event.ToolFailed:
		return len(d.Output) + len(d.Diff)
	case event.MessageCompleted:
		return len(d.Text)
	case event.Native:
		return len(d.Message)
	}
	return 0
}
