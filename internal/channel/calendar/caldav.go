package calendar

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/emersion/go-webdav/caldav"

	"superagent/internal/channel"
	"superagent/internal/text/ical"
)

// The library finds the collection. Its calls for objects are not used: they fail a whole answer
// over one event that bends the standard, and its PUT cannot hand such an event back.

// discover finds the collection from its own address, an account's, or the server's.
func (c *calendar) discover(ctx context.Context) error {
	if c.collection != "" {
		return nil
	}
	start, _ := url.Parse(c.CalDAVURL)
	own, _ := c.multistatus(ctx, "PROPFIND", start.Path, "0", listing)
	if len(own) > 0 && own[0].calendar {
		c.collection = strings.TrimSuffix(own[0].path, "/") + "/"
		return nil
	}
	if strings.Trim(start.Path, "/") == "" && own == nil {
		start.Path = "/.well-known/caldav"
	}
	client, err := caldav.NewClient(c, start.String())
	var path string
	var all []caldav.Calendar
	if err == nil {
		path, err = client.FindCurrentUserPrincipal(ctx)
	}
	if err == nil {
		path, err = client.FindCalendarHomeSet(ctx, path)
	}
	if err == nil {
		all, err = client.FindCalendars(ctx, path)
	}
	if err != nil {
		return fmt.Errorf("looking for calendars at caldav_url: %w", err)
	}
	var names, paths []string
	for _, found := range all {
		if len(found.SupportedComponentSet) > 0 && !slices.Contains(found.SupportedComponentSet, "VEVENT") {
			continue
		}
		name := cmp.Or(found.Name, found.Path)
		names = append(names, name)
		if c.Name == "" || strings.EqualFold(c.Name, name) {
			paths = append(paths, found.Path)
		}
	}
	if len(paths) != 1 {
		return fmt.Errorf("set the key `calendar` to one of the account's calendars: %q", names)
	}
	c.collection = strings.TrimSuffix(paths[0], "/") + "/"
	return nil
}

const listing = `<propfind xmlns="DAV:"><prop><resourcetype/><getetag/></prop></propfind>`

type resource struct {
	path, etag, data string
	folder, calendar bool
}

func (c *calendar) multistatus(ctx context.Context, method, path, depth, body string) (all []resource, err error) {
	got, err := c.request(ctx, method, c.at(path), xml.Header+body,
		"Depth", depth, "Content-Type", "application/xml; charset=utf-8")
	if err != nil {
		return nil, err
	} else if got.status != http.StatusMultiStatus {
		return nil, got.refusal("reading the calendar")
	}
	var wire struct {
		Responses []struct {
			Href     string    `xml:"href"`
			ETag     []string  `xml:"propstat>prop>getetag"`
			Data     []string  `xml:"propstat>prop>calendar-data"`
			Folder   *struct{} `xml:"propstat>prop>resourcetype>collection"`
			Calendar *struct{} `xml:"propstat>prop>resourcetype>calendar"`
		} `xml:"response"`
	}
	if err := xml.Unmarshal([]byte(got.body), &wire); err != nil || len(wire.Responses) == 0 {
		return nil, errors.New("the calendar server's answer is not a WebDAV listing")
	}
	for _, r := range wire.Responses {
		if u, err := url.Parse(strings.TrimSpace(r.Href)); err == nil {
			all = append(
				all,
				resource{
					u.Path,
					strings.TrimSpace(strings.Join(r.ETag, "")),
					strings.Join(r.Data, ""),
					r.Folder != nil,
					r.Calendar != nil,
				},
			)
		}
	}
	return all, nil
}

// readCollection compares ETags, which every server has, and fetches what differs.
func (c *calendar) readCollection(ctx context.Context, held map[string]string, record recorder) error {
	if err := c.discover(ctx); err != nil {
		return err
	}
	listed, err := c.multistatus(ctx, "PROPFIND", c.collection, "1", listing)
	if err != nil {
		return err
	}
	var stale []string
	for _, r := range listed {
		if !r.folder && (r.etag == "" || held[r.path] != r.etag) {
			stale = append(stale, r.path)
		}
		delete(held, r.path)
	}
	var problems []error
	for paths := range slices.Chunk(stale, batch) {
		changed, unread, err := c.fetch(ctx, paths)
		if err == nil {
			err = record(changed, nil)
		}
		problems = append(problems, unread...)
		if err != nil {
			return err
		}
	}
	c.reportUnread(problems)
	return record(nil, slices.Sorted(maps.Keys(held)))
}

func (c *calendar) fetch(
	ctx context.Context,
	paths []string,
) (objects []channel.CalendarObject, unread []error, err error) {
	body := `<C:calendar-multiget xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"><prop><getetag/><C:calendar-data/></prop>`
	for _, path := range paths {
		body += "<href>" + html.EscapeString((&url.URL{Path: path}).EscapedPath()) + "</href>"
	}
	all, err := c.multistatus(ctx, "REPORT", c.collection, "1", body+"</C:calendar-multiget>")
	for _, r := range all {
		if _, err := ical.One(r.data); err == nil {
			objects = append(objects, channel.CalendarObject{Href: r.path, ETag: r.etag, Data: r.data})
		} else if r.data != "" && !errors.Is(err, ical.ErrNoEvent) {
			unread = append(unread, err)
		}
	}
	return objects, unread, err
}

// Put implements channel.CalendarWriter.
func (c *calendar) Put(ctx context.Context, uid string, o channel.CalendarObject) error {
	if !c.facts().Writable {
		return errors.New("this calendar can only be read")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.discover(ctx); err != nil {
		return err
	}
	path := o.Href
	condition := "If-Match"
	version := o.ETag
	if o.Href == "" {
		path = c.collection + digest(uid) + ".ics"
		condition = "If-None-Match"
		version = "*"
	}
	got, err := c.request(ctx, http.MethodPut, c.at(path), o.Data,
		condition, version, "Content-Type", "text/calendar; charset=utf-8")
	switch clash := got.status == http.StatusPreconditionFailed; {
	case err != nil:
		return fmt.Errorf("%w; the event may or may not have been written", err)
	case clash && o.Href != "":
		return errors.Join(
			errors.New("someone has changed the event meanwhile, so nothing was written; look at it again"),
			c.sync(ctx),
		)
	case !clash && got.status/100 != 2:
		return got.refusal("writing the event")
	}
	// The server may have altered it, and some keep it under a name of their own.
	stored, _, err := c.fetch(ctx, []string{path})
	if err == nil && len(stored) == 0 {
		err = c.sync(ctx)
	} else if err == nil {
		err = c.Calendar.Record(ctx, stored, nil, true)
	}
	if err != nil {
		return fmt.Errorf("the event was written, but could not be read back: %w", err)
	}
	return nil
}

// Invites implements channel.CalendarWriter.
func (c *calendar) Invites(ctx context.Context) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.discover(ctx); err != nil {
		return false, err
	}
	got, err := c.request(ctx, http.MethodOptions, c.at(c.collection), "")
	return strings.Contains(got.abilities, "calendar-auto-schedule"), err
}
