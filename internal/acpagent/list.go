package acpagent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins"
)

const pageSize = 50

type listRequest struct {
	Dir    string `json:"cwd"`
	Cursor string `json:"cursor"`
}

// listSessions lists those of every face, but none that is still empty.
func (a *agent) listSessions(ctx context.Context, r listRequest) (any, error) {
	after, err := parseCursor(r.Cursor)
	if err != nil {
		return nil, err
	}
	page := []object{}
	if r.Dir != "" {
		if !filepath.IsAbs(r.Dir) {
			return nil, relative("cwd", r.Dir)
		}
		if info, _ := os.Stat(r.Dir); info == nil || !info.IsDir() {
			return object{"sessions": page}, nil
		}
	}
	for {
		infos, err := a.rt.Sessions(ctx, reins.SessionQuery{Dir: r.Dir, After: after, Limit: pageSize + 1})
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			if info.LastSeq > 0 && len(page) == pageSize {
				return object{"sessions": page, "nextCursor": cursor(*after)}, nil
			}
			if after = &info; info.LastSeq > 0 {
				page = append(page, listed(info, r.Dir))
			}
		}
		if len(infos) <= pageSize {
			return object{"sessions": page}, nil
		}
	}
}

// listed keeps the editor's spelling of the folder, which may go through a symlink.
func listed(info reins.SessionInfo, dir string) object {
	return object{
		"sessionId": info.ID, "cwd": cmp.Or(dir, info.Dir), "additionalDirectories": info.Settings.AddDirs,
		"title": title(info), "updatedAt": info.Updated,
	}
}

func title(info reins.SessionInfo) string { return cmp.Or(info.Name, info.Title) }

func cursor(last reins.SessionInfo) string {
	return last.Updated.Format(time.RFC3339Nano) + "/" + last.ID
}

func parseCursor(text string) (*reins.SessionInfo, error) {
	if text == "" {
		return nil, nil
	}
	stamp, id, _ := strings.Cut(text, "/")
	updated, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || id == "" {
		return nil, invalid("the cursor is not one of ours; pass on a nextCursor, or leave it out")
	}
	return &reins.SessionInfo{ID: id, Updated: updated}, nil
}
