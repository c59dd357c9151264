package chatkit

import (
	"encoding/json"
	"errors"
	"strings"

	"superagent/internal/core"
)

// Damage is embedded in a message that is worth storing even if a field of it has an unexpected form.
type Damage struct {
	Damaged bool `json:"-"`
}

func (d *Damage) markDamaged() { d.Damaged = true }

// Tell says in an event that a part of its message was lost, if one was.
func (d Damage) Tell(e *core.Event) {
	if d.Damaged {
		Note(e, "A part of this message came in a form that cannot be read.")
	}
}

// Read decodes one item, and reports whether it can be used. Of one that embeds Damage it keeps the
// fields that could be read, so that a change in the service's format does not make messages vanish.
func (l *Link) Read(raw []byte, item any) bool {
	err := json.Unmarshal(raw, item)
	if err == nil {
		return true
	}
	_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if partial, ok := item.(interface{ markDamaged() }); ok && wrongType {
		partial.markDamaged()
		return true
	}
	l.Skip(err)
	return false
}

// Each decodes the items of a page one by one, and skips those that cannot be used.
func Each[T any](l *Link, items []json.RawMessage) []T {
	var all []T
	for _, raw := range items {
		var item T
		if l.Read(raw, &item) {
			all = append(all, item)
		}
	}
	return all
}

// Mixed is a place in a rich message that holds a string, one node, or a list of either.
type Mixed[Node any] struct {
	Plain string
	Node  *Node
	List  []Mixed[Node]
}

// UnmarshalJSON takes any value. A node's field of an unexpected form is left empty, since an error
// here would lose the rest of the message.
func (m *Mixed[Node]) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &m.Plain)
	case '[':
		return json.Unmarshal(data, &m.List)
	case '{':
		m.Node = new(Node)
		_ = json.Unmarshal(data, m.Node)
	case 'n': // null
	default:
		m.Plain = string(data)
	}
	return nil
}

// Render writes each node with the function given, and puts a gap between the items of a list.
func (m Mixed[Node]) Render(gap string, node func(*Node) string) string {
	if m.Node != nil {
		return node(m.Node)
	}
	if m.List == nil {
		return m.Plain
	}
	var parts []string
	for _, item := range m.List {
		if part := item.Render(gap, node); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, gap)
}
