package store

import (
	"strings"

	"superagent/internal/core"
)

var threads = newTable("threads",
	`id space audience origins guests channel place place_name key fresh account route title`,
	func(h *core.Thread) []any {
		return []any{
			&h.ID, &h.Space, &h.Audience, stated{&h.Origins}, &h.GuestsRead, &h.Channel, &h.Place, &h.PlaceName, &h.Key,
			&h.Unkeyed, &h.Account, &h.Route, &h.Title,
		}
	})

// AddThread stores h and sets its ID.
func (tx *Tx) AddThread(h *core.Thread) { threads.insert(tx, h) }

// SaveThread writes h back.
func (tx *Tx) SaveThread(h core.Thread) { threads.update(tx, h) }

// Thread finds a thread.
func (snap *Snapshot) Thread(id core.ThreadID) (core.Thread, bool) { return threads.recall(snap, id) }

// ThreadByKey finds a thread by the service's key for it.
func (snap *Snapshot) ThreadByKey(channel, place, key string) (core.Thread, bool) {
	return threads.first(snap, `WHERE channel = ? AND place = ? AND key = ?`, channel, place, key)
}

// LastThreadIn finds the newest thread of a place, given by its key or its name.
func (snap *Snapshot) LastThreadIn(channel, place string) (core.Thread, bool) {
	return threads.first(snap,
		`WHERE id = (SELECT max(id) FROM threads WHERE channel = ? AND (place = ? OR place_name = ?) AND account = '')`,
		channel, place, place)
}

// GuestsReadIn reports whether guests are known to read any thread of a place.
func (snap *Snapshot) GuestsReadIn(channel, place string) bool {
	return value[int](snap, `SELECT 1 FROM threads WHERE channel = ? AND place = ? AND guests LIMIT 1`, channel, place) == 1
}

// AddAlias records a way that people write a link to a thread.
func (tx *Tx) AddAlias(alias string, thread core.ThreadID) {
	_, number, _ := strings.Cut(alias, "#")
	tx.exec(`INSERT INTO aliases (alias, thread, number) VALUES (lower(?), ?, ?) ON CONFLICT DO NOTHING`, alias, thread,
		number)
}

// ThreadsByNumber lists the threads that a bare "#412" may mean, given without its mark.
func (snap *Snapshot) ThreadsByNumber(number string) []core.Thread {
	return threads.all(snap, `WHERE id IN (SELECT thread FROM aliases WHERE number = ?)`, number)
}

// ThreadByAlias is the thread that an alias names, or 0.
func (snap *Snapshot) ThreadByAlias(alias string) core.ThreadID {
	return value[core.ThreadID](snap, `SELECT thread FROM aliases WHERE alias = lower(?)`, alias)
}

// Link is an edge between two objects.
type Link struct {
	Source, Target core.Ref
	Relation       core.Relation
}

// AddLink records an edge, once.
func (tx *Tx) AddLink(source core.Ref, relation core.Relation, target core.Ref) {
	tx.exec(`INSERT INTO links (source, target, relation) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, source, target,
		relation)
}

// Linked reports whether an edge exists.
func (snap *Snapshot) Linked(source core.Ref, relation core.Relation, target core.Ref) bool {
	return value[int](snap, `SELECT 1 FROM links WHERE source = ? AND target = ? AND relation = ?`, source, target,
		relation) == 1
}

// Links lists up to limit edges that leave an object and up to limit that reach it.
func (snap *Snapshot) Links(ref core.Ref, limit int) []Link {
	fields := func(l *Link) []any { return []any{&l.Source, &l.Target, &l.Relation} }
	return append(rows(snap, fields, `SELECT source, target, relation FROM links WHERE source = ? LIMIT ?`, ref, limit),
		rows(snap, fields, `SELECT source, target, relation FROM links WHERE target = ? LIMIT ?`, ref, limit)...)
}
