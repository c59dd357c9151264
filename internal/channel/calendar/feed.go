package calendar

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"superagent/internal/channel"
	"superagent/internal/text/ical"
)

// userAgent is empty, for Go's own, unless the feed is Outlook's. That sends every client to an error
// page which does not look like a browser that it supports.
func userAgent(feed string) string {
	u, err := url.Parse(strings.ToLower(feed))
	if err != nil {
		return ""
	}
	if strings.HasPrefix(u.Host, "outlook.") || strings.HasPrefix(u.Path, "/owa/calendar/") {
		return "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/139.0.0.0 Safari/537.36"
	}
	return ""
}

// readFeed downloads the feed. Its events go by their UIDs.
func (c *calendar) readFeed(ctx context.Context, held map[string]string, record recorder) error {
	if slices.Contains(slices.Collect(maps.Values(held)), "") { // the store wants them again, changed or not
		c.feedETag = ""
	}
	got, err := c.request(ctx, http.MethodGet, c.feed, "", "If-None-Match", c.feedETag, "User-Agent", userAgent(c.feed))
	if err != nil || got.status == http.StatusNotModified {
		return err
	} else if got.status != http.StatusOK {
		return got.refusal("downloading the feed")
	}
	data, _, _ := transform.String(unicode.BOMOverride(transform.Nop), got.body)
	f, err := ical.Parse(data)
	if err != nil {
		return fmt.Errorf("the feed: %w", err)
	}
	var changed []channel.CalendarObject
	for _, s := range f.Series {
		if version := s.Version(); held[s.UID] != version {
			changed = append(changed, channel.CalendarObject{Href: s.UID, ETag: version, Data: s.String()})
		}
		delete(held, s.UID)
	}
	for uid := range f.Unread {
		delete(held, uid) // it is still there
	}
	c.reportUnread(slices.Collect(maps.Values(f.Unread)))
	for some := range slices.Chunk(changed, batch) {
		if err := record(some, nil); err != nil {
			return err
		}
	}
	if err = record(nil, slices.Sorted(maps.Keys(held))); err == nil {
		c.feedETag = got.etag
	}
	return err
}
