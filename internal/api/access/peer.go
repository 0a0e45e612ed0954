package access

import (
	"context"
	"net/http"
	"strconv"
	"strings"
)

// With these, a node says for whom it forwards. From anyone else they mean nothing.
const (
	nameHeader     = "Reins-Caller"
	readOnlyHeader = "Reins-Read-Only"
)

// TrustPeers lets in the tokens that known takes for those of other nodes. It is
// for before the first request.
func (g *Gate) TrustPeers(known func(ctx context.Context, token string) (bool, error)) {
	g.peers = known
}

// Forward readies a request for another node: it goes with this node's token, in
// the name of the caller of its context, and with none of that caller's secrets.
func (*Gate) Forward(out *http.Request, token string) {
	for name := range out.Header {
		if strings.HasPrefix(name, "Sec-") {
			out.Header.Del(name)
		}
	}
	for _, name := range []string{"Cookie", KeyHeader, "Origin"} {
		out.Header.Del(name)
	}
	caller := From(out.Context())
	out.Header.Set("Authorization", "Bearer "+token)
	out.Header.Set(nameHeader, caller.Name)
	out.Header.Set(readOnlyHeader, strconv.FormatBool(caller.ReadOnly))
}

func (g *Gate) peer(r *http.Request, token string) (Caller, error) {
	if g.peers == nil {
		return Caller{}, nil
	}
	if known, err := g.peers(r.Context(), token); !known || err != nil {
		return Caller{}, err
	}
	return Caller{Proof: Program, Peer: true, Name: r.Header.Get(nameHeader), ReadOnly: r.Header.Get(readOnlyHeader) == "true"}, nil
}
