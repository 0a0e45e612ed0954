package rest

import "github.com/reins/reins/event"

// An InboxItem is a request that waits for a person.
type InboxItem struct {
	Session Session             `json:"session" doc:"Where to answer it. For a subagent's or a step's, that is the session at the top."`
	Request event.RequestOpened `json:"request"`
}
