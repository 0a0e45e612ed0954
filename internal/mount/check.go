package mount

import (
	"errors"

	"github.com/reins/reins/internal/config"
)

// Check returns why a server could not be started, as far as that shows without
// starting it. The error holds no secret.
func Check(def config.MCP, opts Options) error {
	def, secrets, err := expand(def, opts.Env)
	if err != nil {
		return err
	}
	if def.URL != "" {
		_, err = config.ServerURL(def.URL)
		return err
	}
	p := &program{def: def, opts: opts}
	spec, err := p.spec()
	if err == nil {
		err = spec.Check()
	}
	if err != nil {
		return errors.New(secrets.Hide(p.explain(err)))
	}
	return nil
}
