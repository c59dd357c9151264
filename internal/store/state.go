package store

// StateKey names a small durable value: a cursor or a flag. Anything with fields, or with people's
// words in it, gets a table instead, where migrations and retention can see it.
type StateKey struct{ owner, key string }

// ChannelCursor is one of the values that a channel keeps for itself.
func ChannelCursor(channel, key string) StateKey { return StateKey{"channel " + channel, key} }

// WatchdogState is one of the values that the Watchdog keeps, in its own database.
func WatchdogState(key string) StateKey { return StateKey{"watchdog", key} }

// EmbeddingModel names the model that made the stored vectors.
var EmbeddingModel = StateKey{"search", "embedding model"}

// OwnerToken is a hash of the token that a node last started with.
func OwnerToken(node string) StateKey { return StateKey{"owner token", node} }

// ModelSettings is a hash of the configuration's `models`.
var ModelSettings = StateKey{"agent", "models"}

// LastBackup is when a scheduled backup last succeeded, and BackupTag tells this installation's from others'.
var (
	LastBackup = StateKey{"backups", "last"}
	BackupTag  = StateKey{"backups", "tag"}
)

var pausedBy = StateKey{"agent", "paused"}

// State reads a value. None gives "".
func (snap *Snapshot) State(k StateKey) string {
	return remembered(snap, "state", k, func() string {
		return value[string](snap, `SELECT value FROM state WHERE owner = ? AND key = ?`, k.owner, k.key)
	})
}

// SetState writes a value, and "" deletes it.
func (tx *Tx) SetState(k StateKey, v string) {
	if v == "" {
		tx.exec(`DELETE FROM state WHERE owner = ? AND key = ?`, k.owner, k.key)
		return
	}
	tx.exec(`INSERT INTO state (owner, key, value) VALUES (?, ?, ?)
		ON CONFLICT (owner, key) DO UPDATE SET value = excluded.value`, k.owner, k.key, v)
}

// PausedBy names the person who paused the agent, or is "" while it runs.
func (snap *Snapshot) PausedBy() string { return snap.State(pausedBy) }

// SetPausedBy pauses the agent or, with "", lets it run.
func (tx *Tx) SetPausedBy(person string) {
	tx.SetState(pausedBy, person)
	if person == "" {
		tx.SetState(restored, "")
	}
}

// Vault is the sealed secrets that nodes share, in base64.
func (snap *Snapshot) Vault() string {
	return value[string](snap, `SELECT sealed FROM vault WHERE name = 'secrets'`)
}

// SetVault replaces them.
func (tx *Tx) SetVault(sealed string) {
	tx.exec(`INSERT INTO vault (name, sealed) VALUES ('secrets', ?)
		ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed`, sealed)
}
