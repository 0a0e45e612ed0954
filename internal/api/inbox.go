package api

import (
	"context"
	"errors"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
)

func (s *Server) inboxRoutes() {
	answer(group{s, "runs"}, route{id: "listInbox", pattern: "GET /v1/inbox", summary: "List the requests that wait, in all sessions and flows"}, s.listInbox)
}

func (s *Server) listInbox(ctx context.Context, _ *struct{}) (list rest.List[rest.InboxItem], err error) {
	infos, err := s.Runtime.Sessions(ctx, reins.SessionQuery{Waiting: true})
	if err != nil {
		return list, err
	}
	for _, info := range infos {
		items, err := s.inboxOf(ctx, info)
		if err != nil && !errors.Is(err, reins.ErrNotFound) { // one that has just been deleted waits for nothing
			return list, err
		}
		list.Items = append(list.Items, items...)
	}
	return list, nil
}

func (s *Server) inboxOf(ctx context.Context, info reins.SessionInfo) (items []rest.InboxItem, _ error) {
	session, err := s.Runtime.Session(ctx, info.ID)
	if err != nil {
		return nil, err
	}
	requests, err := session.Requests(ctx)
	for _, request := range requests {
		items = append(items, rest.InboxItem{Session: wireSession(info), Request: request})
	}
	return items, err
}
