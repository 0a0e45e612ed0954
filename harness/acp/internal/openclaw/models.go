package openclaw

import (
	"cmp"
	"slices"

	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

// endpointProvider is the provider that an endpoint becomes.
const endpointProvider = "endpoint"

// knownProviders may be named in config with nothing but a key.
var knownProviders = []string{
	"anthropic", "arcee", "byteplus", "cerebras", "chutes", "clawrouter", "cloudflare-ai-gateway", "deepinfra",
	"deepseek", "fireworks", "github-copilot", "google", "groq", "huggingface", "kilocode", "kimi", "kimi-coding",
	"litellm", "lmstudio", "meta", "microsoft-foundry", "minimax", "mistral", "moonshot", "novita", "nvidia",
	"ollama", "ollama-cloud", "openai", "opencode", "opencode-go", "openrouter", "qianfan", "qwen", "sglang",
	"together", "venice", "vercel-ai-gateway", "vllm", "volcengine", "xai", "xiaomi", "zai",
}

// chooseModels gives the gateway the endpoint alone, or else the user's stored keys.
func (g *gateway) chooseModels(c conf.Table) error {
	if g.Harness.Endpoint.URL == "" {
		g.lendKeys(c)
		return nil
	}
	if g.Model == "" {
		return vet.Unsupported("Set model in this harness's config.", "has no default model for an endpoint")
	}
	for _, path := range []string{"agents.defaults", "agents.entries.main"} {
		drop(c, path, "model", "models", "modelPolicy", "utilityModel", "imageModel", "pdfModel")
		drop(c, path+".subagents", "model")
		drop(c, path+".compaction", "model")
	}
	c.Set("agents.defaults.model", table{"primary": endpointProvider + "/" + literal(g.Model)})
	c["models"] = table{"mode": "replace", "providers": table{endpointProvider: table{
		"api": "openai-completions", "baseUrl": literal(g.Harness.Endpoint.URL) + "/v1",
		"apiKey": literal(cmp.Or(g.Harness.Endpoint.APIKey, "none")), // it insists on one
		"models": []any{table{
			"id": literal(g.Model), "name": literal(g.Model), "reasoning": true, "input": []any{"text", "image"},
			"compat": table{"supportsUsageInStreaming": true, "supportsReasoningEffort": true},
		}},
	}}}
	return nil
}

// lendKeys puts the stored keys in the config, since the gateway has another store.
func (g *gateway) lendKeys(c conf.Table) {
	providers := asTable(merge(table{}, clone(asTable(c.Get("models.providers")))))
	for _, p := range g.profiles {
		provider := asTable(providers[p.Provider])
		known := provider != nil || slices.Contains(knownProviders, p.Provider)
		// In place of a key, the config may name a profile.
		if key := provider["apiKey"]; known && p.secret() != nil && (key == nil || key == p.id) {
			providers[p.Provider] = merge(providers[p.Provider], table{"apiKey": p.secret()})
		}
	}
	c.Set("models.providers", providers)
}
