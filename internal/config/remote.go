package config

import (
	"errors"
	"maps"

	"github.com/reins/reins/driver"
)

// withRemote adds the keys of a harness that runs under another server.
func withRemote(r *driver.Remote, known keys) keys {
	maps.Copy(known, keys{
		"url":        text(&r.URL, RemoteURL),
		"token_env":  text(&r.TokenEnv, variable),
		"harness":    text(&r.Harness, asWritten),
		"dir":        text(&r.Dir, asWritten),
		"ca_file":    text(&r.CAFile, absolutePath),
		"allow_http": boolean(&r.AllowHTTP),
		"patience":   text(&r.Patience, duration),
	})
	return known
}

// RemoteURL is [BaseURL] for another Reins.
func RemoteURL(text string) (string, error) {
	url, err := BaseURL(text)
	if err != nil {
		return "", errors.New("not the URL of a server: write it like https://box.example:7346, with no user, query or fragment. " +
			"The token goes in the variable that token_env names")
	}
	return url, nil
}

// TokenVariables names those that hold the tokens of other servers.
func (f *File) TokenVariables() (names []string) {
	for _, h := range f.Harness {
		if h.Remote.TokenEnv != "" {
			names = append(names, h.Remote.TokenEnv)
		}
	}
	return names
}
