package gemini

import (
	"slices"
	"strings"

	"github.com/reins/reins/harness/acp/internal/conf"
)

// Efforts returns the efforts that a launch can be given.
func Efforts() []string { return []string{"low", "medium", "high"} }

// setEffort overrides the two configs from which Gemini CLI derives its models'.
// Gemini 3 takes a level, and Gemini 2.5 a budget of tokens.
func (s *setup) setEffort() {
	rank := slices.Index(Efforts(), s.cfg.Effort)
	if rank < 0 {
		return
	}
	override := func(base, key string, value any) conf.Table {
		o := conf.Table{"match": conf.Table{"model": base}}
		o.SetPath([]string{"modelConfig", "generateContentConfig", "thinkingConfig", key}, value)
		return o
	}
	const key = "modelConfigs.customOverrides"
	own, _ := s.user.Get(key).([]any)
	s.override(key, append(slices.Clip(own),
		override("chat-base-3", "thinkingLevel", strings.ToUpper(s.cfg.Effort)),
		override("chat-base-2.5", "thinkingBudget", []int{1024, 8192, 24576}[rank])))
}
