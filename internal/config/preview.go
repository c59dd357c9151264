package config

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"superagent/internal/text"
)

// ErrNoPreviews says why a server gives no previews.
var ErrNoPreviews = errors.New("previews need host names of their own, and this server has none: " +
	"its owner can set preview_url in the configuration")

// PreviewOrigin is where a preview is served, given where the panel is. A browser sends a cookie to every port of
// a host, so it is never the panel's host. Browsers take any name under localhost for their own computer.
func (c *Config) PreviewOrigin(name, panel string) (string, error) {
	if c.PreviewURL != "" {
		return strings.TrimRight(strings.Replace(c.PreviewURL, "*", name, 1), "/"), nil
	}
	u, err := url.Parse(panel)
	if err != nil || !text.IsLoopback(u.Hostname()) {
		return "", ErrNoPreviews
	}
	return strings.TrimSuffix(u.Scheme+"://"+name+".localhost:"+u.Port(), ":"), nil
}

// PreviewPrefix begins the name of every preview, so that the panel may be under the same wildcard.
const PreviewPrefix = "preview-w"

// PreviewAt gives the name of the preview that a request's host stands for, or "".
func (c *Config) PreviewAt(host string) string {
	if !strings.HasPrefix(host, PreviewPrefix) {
		return ""
	}
	name, domain, _ := strings.Cut((&url.URL{Host: host}).Hostname(), ".")
	u, err := url.Parse(cmp.Or(c.PreviewURL, "http://*.localhost"))
	if err != nil || !strings.EqualFold(u.Hostname(), "*."+domain) {
		return ""
	}
	return name
}

func (d *decoder) checkPreviewURL(address string) {
	if address == "" {
		return
	}
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || strings.TrimSuffix(address, "/") != u.Scheme+"://"+u.Host ||
		!strings.HasPrefix(u.Host, "*.") || strings.Count(u.Host, "*") > 1 || u.Hostname() == "*." {
		d.at("preview_url", "preview_url must look like https://*.example.net, where the * stands for each preview's name")
	}
}
