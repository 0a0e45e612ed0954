package config

import (
	"errors"
	"maps"
	"regexp"

	"github.com/reins/reins/driver"
)

// withRemote adds the keys of a harness that runs under another server.
func withRemote(r *driver.Remote, known keys) keys {
	maps.Copy(known, keys{
		"url":        text(&r.URL, RemoteURL),
		"token_env":  text(&r.TokenEnv, tokenVariable),
		"harness":    text(&r.Harness, asWritten),
		"dir":        text(&r.Dir, asWritten),
		"ca_file":    text(&r.CAFile, absolutePath),
		"allow_http": boolean(&r.AllowHTTP),
		"patience":   text(&r.Patience, duration),
	})
	return known
}

// tokenVariable refuses a server's token, named, made up or in hex. Each would pass
// for a name, and so be shown and logged as a variable that is not set.
func tokenVariable(name string) (string, error) {
	if regexp.MustCompile(`^(reins_nt_.*|[A-Z2-7]{26}|[[:xdigit:]]{32,})$`).MatchString(name) {
		return "", errors.New(`this looks like the token itself: put that in a variable, and give its name, such as "BOX_TOKEN"`)
	}
	return variable(name)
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
