package mount

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/secret"
)

var errSealed = errors.New("its secrets were sealed by another home; write them as ${NAME}, or give each home the same " +
	secret.KeyFile + " in its data folder")

// Seal returns def as the store may hold it. A value that is filled in from the
// environment stays as it is, so that any home can use it.
func Seal(def config.MCP, key secret.Key) (_ config.MCP, err error) {
	def = mapSecrets(def, func(value string) string {
		if value == "" || secret.Sealed(value) || strings.Contains(value, "${") && !strings.Contains(value, ":-") {
			return value
		}
		sealed, failure := key.Seal(value)
		err = cmp.Or(err, failure)
		return sealed
	})
	return def, err
}

// Unseal undoes [Seal]. A server whose values need another key fails when it is started.
func Unseal(def config.MCP, key secret.Key) config.MCP { return mapSecrets(def, key.Open) }

func checkUnsealed(def config.MCP) (err error) {
	mapSecrets(def, func(value string) string {
		if secret.Sealed(value) {
			err = errSealed
		}
		return value
	})
	return err
}

// mapSecrets returns a copy of def with each value changed that may be a secret.
func mapSecrets(def config.MCP, change func(string) string) config.MCP {
	def.Env, def.Headers = maps.Clone(def.Env), maps.Clone(def.Headers)
	for _, table := range []map[string]string{def.Env, def.Headers} {
		for name, value := range table {
			table[name] = change(value)
		}
	}
	if secret.Sealed(def.URL) || strings.ContainsAny(def.URL, "?@") {
		def.URL = change(def.URL)
	}
	return def
}
