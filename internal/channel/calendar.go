package channel

import (
	"context"
	"time"
)

// CalendarFacts are what the configuration says of a calendar.
type CalendarFacts struct {
	Owner    string // empty for one that every member sees
	Address  string // under which its person is invited
	Outside  bool   // strangers write its events
	Writable bool
	Notice   time.Duration // how long before a meeting its trigger comes; zero is never
}

// CalendarStore is where a calendar channel keeps its events.
type CalendarStore interface {
	// Versions gives the ETag of each event held, by its Href.
	Versions(ctx context.Context) (map[string]string, error)
	// Record stores changes, all or none, with the triggers that they cause unless they are quiet.
	Record(ctx context.Context, changed []CalendarObject, removed []string, quiet bool) error
}

// CalendarObject is the iCalendar data of one UID.
type CalendarObject struct {
	Href, ETag, Data string
}

// CalendarWriter is a channel whose calendar can be changed.
type CalendarWriter interface {
	// Put stores an object and records it in the CalendarStore. With no Href it adds one, once however
	// often it is called. Otherwise it fails if the server's version is no longer ETag.
	Put(ctx context.Context, uid string, o CalendarObject) error
	// Invites reports whether the server itself tells an event's attendees of it.
	Invites(ctx context.Context) (bool, error)
}
