package store

import (
	"database/sql/driver"
	"strconv"
	"strings"

	"superagent/internal/text"
)

// Queries are written once, in the SQL that both databases share. This file holds what
// PostgreSQL spells differently.

// spell gives a query as the connection's database takes it. A list of texts is one argument, asJSON, whose
// entries are the column value of json_each(?).
func (c *conn) spell(query string) string {
	if c.db.node == nil {
		// SQLite plans many a statement anew for each value that is bound to a bare ?, which takes ten times as long as
		// running it. The plus changes no value. So a query that needs a partial index must spell out its condition.
		return strings.ReplaceAll(query, "?", "+?")
	}
	return numbered(strings.ReplaceAll(query, "json_each(?)", "json_array_elements_text(?)"))
}

// numbered turns each ? into $1, $2 and so on. No query has one inside a literal.
func numbered(query string) string {
	var b strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			b.WriteString("$" + strconv.Itoa(i))
		}
		b.WriteString(part)
	}
	return b.String()
}

// plain gives pgx what SQLite's driver is given. Left alone, it would send an ID as "T12".
func plain(args []any) ([]any, error) {
	all := make([]any, len(args))
	for i, arg := range args {
		v, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		if s, ok := v.(string); ok {
			v = text.Valid(s)
		} else if b, ok := v.([]byte); ok && b == nil {
			v = []byte{}
		}
		all[i] = v
	}
	return all, nil
}
