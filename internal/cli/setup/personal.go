package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
)

// Each of these gives a piece of the configuration, or "" if the person leaves it out.

func (w *Wizard) timezone() string {
	for {
		name := w.ask("Your time zone, such as Europe/Berlin", w.hostZone())
		if name == "" || w.err != nil {
			return ""
		}
		if _, err := time.LoadLocation(name); err == nil {
			return "timezone: " + strconv.Quote(name) + "\n\n"
		}
		fmt.Fprintln(w.Out, "I do not know that one. Write a continent and its nearest large city, as in America/New_York.")
	}
}

// hostZone names this machine's time zone, where it has a name.
func (w *Wizard) hostZone() string {
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	name := cmp.Or(w.Getenv("TZ"), linked)
	if _, err := time.LoadLocation(name); err != nil {
		return ""
	}
	return name
}

func (w *Wizard) quietHours() string {
	for {
		hours, err := core.ParseQuietHours(w.ask("When it should not disturb you, or off", "21:00-07:00"))
		switch {
		case w.err != nil || (err == nil && hours == core.QuietHours{}):
			return ""
		case err == nil:
			return ", quiet: " + strconv.Quote(hours.String())
		}
		fmt.Fprintln(w.Out, "Write two times, as in 22:00-06:30.")
	}
}

func (w *Wizard) speech(ctx context.Context) string {
	service := w.choose("Who turns your voice notes into text", []string{"openai", "other", "none"}, "none")
	if service == "none" {
		return ""
	}
	return w.until(ctx, func(keys map[string]string) string {
		address, name, variable := "https://api.openai.com/v1", "gpt-transcribe", "OPENAI_API_KEY"
		if service == "other" {
			address, name, variable = w.ask("Its address, up to /v1", ""), w.ask("Its model's name", ""), "SPEECH_KEY"
		}
		entry := fmt.Sprintf("speech: {url: %q, name: %q", address, name)
		if w.keys[variable] != "" || w.secret("Its key", variable, keys) {
			entry += ", key_env: " + variable
		}
		return entry + "}\n\n"
	}, "")
}

func (w *Wizard) search(ctx context.Context) string {
	service := w.choose("What it searches the web with", []string{config.Brave, config.SearXNG, "none"}, "none")
	if service == "none" {
		return ""
	}
	return w.until(ctx, func(keys map[string]string) string {
		if service == config.SearXNG {
			return fmt.Sprintf("web_search: {api: searxng, url: %q}\n\n", w.ask("Your SearXNG's address", "http://127.0.0.1:8888"))
		}
		w.secret("Your Brave Search API key", "BRAVE_API_KEY", keys)
		return "web_search: {api: brave, key_env: BRAVE_API_KEY}\n\n"
	}, "")
}
