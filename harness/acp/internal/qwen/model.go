package qwen

import (
	"cmp"
	"maps"
	"strings"
)

// Listed reports whether id is one from Qwen Code's own list, such as
// "qwen3(openai)". Any other is a model's name, which only a launch can set.
func Listed(id string) bool {
	return strings.HasSuffix(id, ")") || strings.HasPrefix(id, "qwen-route:")
}

// Name returns the model's name in a listed id.
func Name(id string) string {
	if i := strings.LastIndex(id, "("); i > 0 && strings.HasSuffix(id, ")") {
		return id[strings.LastIndex(id[:i], "|")+1 : i]
	}
	return id
}

// chooseModel settles the model, its provider, and what will pay.
func (p *plan) chooseModel() {
	model := p.Model
	if Listed(model) && p.Harness.Endpoint.URL == "" {
		model = "" // the session will be set to it
	}
	model = Name(model)
	if p.Harness.Endpoint.URL != "" {
		p.useEndpoint(model)
		return
	}

	if model != "" {
		p.addArgs("--model=" + model)
	}
	p.Auth = cmp.Or(p.text("security.auth.selectedType"), "a key in the environment")
	for _, key := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"} {
		provider := strings.ToLower(strings.TrimSuffix(key, "_API_KEY"))
		if chosen := p.text("security.auth.selectedType"); p.Harness.Getenv(key) != "" && p.get("modelProviders") == nil &&
			(chosen == "" || chosen == provider) {
			p.Auth = key
			break
		}
	}
}

// useEndpoint makes it the only provider. The key goes in a header, as commands
// would inherit a variable.
func (p *plan) useEndpoint(model string) {
	const variable = "REINS_QWEN_KEY"
	e := p.Harness.Endpoint
	p.Auth, model = "endpoint", cmp.Or(model, "unnamed") // it needs one even to list its sessions
	// It repeats a request anyway. These retries would come on top, and unseen.
	config := object{"maxRetries": 0, "modalities": object{"image": true}}
	maps.Copy(config, p.ours.Sub("model.generationConfig"))
	config["customHeaders"] = object{"Authorization": "Bearer " + cmp.Or(e.APIKey, "none")}
	p.ours["modelProviders"] = object{"openai": []object{{"id": model, "baseUrl": e.URL + "/v1", "envKey": variable, "generationConfig": config}}}
	p.ours["providerProtocol"] = object{}
	for _, key := range []string{"fastModel", "visionModel", "compactionModel", "modelFallbacks", "model.baseUrl"} {
		p.ours.Set(key, "")
	}
	p.addArgs("--auth-type=openai", "--model="+model)
	p.addEnv(variable + "=none")
}
