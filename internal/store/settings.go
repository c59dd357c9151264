package store

import "superagent/internal/core"

var settings = newTable("settings", `kind name version text mode author time`, func(s *core.Setting) []any {
	return []any{&s.Kind, &s.Name, &s.Version, &s.Text, &s.Mode, &s.Author, stamp{&s.Time}}
})

// AddSetting stores a new version.
func (tx *Tx) AddSetting(s core.Setting) { settings.add(tx, s) }

// Setting finds the newest stored version of a setting.
func (snap *Snapshot) Setting(kind core.SettingKind, name string) (core.Setting, bool) {
	return rememberedRow(snap, settings.name, [2]string{string(kind), name}, func() (core.Setting, bool) {
		return settings.first(snap, `WHERE kind = ? AND name = ? ORDER BY version DESC`, kind, name)
	})
}

// SettingHistory lists a setting's stored versions, newest first.
func (snap *Snapshot) SettingHistory(kind core.SettingKind, name string) []core.Setting {
	return settings.all(snap, `WHERE kind = ? AND name = ? ORDER BY version DESC`, kind, name)
}

// Settings lists the newest stored version of each setting of a kind.
func (snap *Snapshot) Settings(kind core.SettingKind) []core.Setting {
	return settings.all(snap, `WHERE kind = ? AND version = (
		SELECT max(version) FROM settings AS other WHERE other.kind = settings.kind AND other.name = settings.name)
		ORDER BY name`, kind)
}

var incidents = newTable("incidents", `key text since`, func(i *core.Incident) []any {
	return []any{&i.Key, &i.Text, stamp{&i.Since}}
})

// OpenIncident reports whether the incident is new.
func (tx *Tx) OpenIncident(key, text string) bool {
	return tx.exec(`INSERT INTO incidents (key, text, since) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, key, text,
		at(tx.Now)) > 0
}

// CloseIncident reports whether the incident was open.
func (tx *Tx) CloseIncident(key string) bool {
	return tx.hasRows(incidents.name) && tx.exec(`DELETE FROM incidents WHERE key = ?`, key) > 0
}

// Incidents lists the open incidents, oldest first.
func (snap *Snapshot) Incidents() []core.Incident { return incidents.all(snap, `ORDER BY since`) }
