package store

import "time"

// formLife is how long a form that is sent again is still known to have been carried out.
const formLife = 30 * 24 * time.Hour

// FormLease is how long a form counts as under way after the last word from the server that is carrying it out.
const FormLease = 30 * time.Second

// FormAnswer is what the form with a key was answered, or "" if it has not been carried out.
func (snap *Snapshot) FormAnswer(key string) string {
	return value[string](snap, `SELECT answer FROM forms WHERE hash = ?`, hash(key))
}

// FormUnderWay reports whether a server is carrying out the form with a key.
func (snap *Snapshot) FormUnderWay(key string) bool {
	return value[int64](snap, `SELECT COUNT(*) FROM forms WHERE hash = ? AND answer = '' AND created > ?`,
		hash(key), at(snap.Now.Add(-FormLease))) > 0
}

// RecordForm notes that the form with a key has been carried out or, with no answer, that it is under way.
func (tx *Tx) RecordForm(key, answer string) {
	tx.exec(`DELETE FROM forms WHERE created < ?`, at(tx.Now.Add(-formLife)))
	tx.exec(`INSERT INTO forms (hash, answer, created) VALUES (?, ?, ?)
		ON CONFLICT (hash) DO UPDATE SET answer = excluded.answer, created = excluded.created`, hash(key), answer, at(tx.Now))
}

// DropForm frees the key of a form that has failed.
func (tx *Tx) DropForm(key string) { tx.exec(`DELETE FROM forms WHERE hash = ?`, hash(key)) }
