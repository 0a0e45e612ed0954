package launch

import (
	"maps"

	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/secret"
)

// shortestKey spares such settings as MAX_THINKING_TOKENS=8000.
const shortestKey = 12

// Hide returns text without the harness's keys, which a program that fails or an
// endpoint that refuses one may repeat.
func (h *Harness) Hide(text string) string {
	env := h.environ()
	mask := secret.In(env)
	mask.AddVariable(h.Definition.Endpoint.APIKeyEnv, proc.Getenv(env, h.Definition.Endpoint.APIKeyEnv))
	mask.AddVariable(h.Definition.Remote.TokenEnv, h.token())
	maps.DeleteFunc(mask, func(value, _ string) bool { return len(value) < shortestKey })
	return mask.Hide(text)
}
