package channel

import (
	"errors"

	"superagent/internal/text"
)

// Speech is an OpenAI-compatible endpoint that transcribes voice notes.
type Speech struct {
	URL    string `yaml:"url"`
	Name   string `yaml:"name"`
	KeyEnv string `yaml:"key_env"`
}

// Check names the mistakes in speech settings that were given.
func (s Speech) Check() error {
	if s == (Speech{}) {
		return nil
	}
	var mistakes []error
	if s.URL == "" {
		mistakes = append(mistakes, errors.New("speech.url is missing: give the endpoint's address, up to /v1"))
	} else if !text.IsWebURL(s.URL) {
		mistakes = append(mistakes, errors.New("speech.url must be an address that starts with https:// or http://"))
	}
	if s.Name == "" {
		mistakes = append(mistakes, errors.New("speech.name is missing: give the model's name"))
	}
	return errors.Join(mistakes...)
}
