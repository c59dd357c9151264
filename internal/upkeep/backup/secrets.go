package backup

import (
	"encoding/base64"
	"os"
	"strings"

	"superagent/internal/state/secret"
	"superagent/internal/state/secret/vault"
	"superagent/internal/store"
)

// moveSecrets puts the sealed secrets where the target keeps them: in the table for PostgreSQL, and in a
// file for SQLite. A node's data folder may still have the file from before it was one, so the table wins.
func (r *restore) moveSecrets(tx *store.Tx) error {
	sealed, err := base64.StdEncoding.DecodeString(tx.Vault())
	if err == nil && tx.Vault() == "" {
		sealed, err = vault.Folder(r.scratch).Load()
	}
	if err != nil || len(sealed) == 0 {
		return err
	}
	if r.Carried != nil {
		sealed = r.carrySecrets(sealed)
	}
	if r.postgres != nil {
		r.remark("The stored secrets need their key: give every node your copy of it in %s.", vault.KeyVariable)
		secret.Seal(tx, sealed)
		return os.RemoveAll(r.path(Sealed))
	}
	if r.Data.Read("secrets.key") == "" {
		r.remark("The stored secrets need their key: put your copy of secrets.key in the data folder before you start.")
	}
	tx.SetVault("")
	return vault.Folder(r.scratch).Change(func([]byte) ([]byte, error) { return sealed, nil })
}

// carrySecrets leaves out of a backup's secrets what has been removed since. Where the present ones are lost or cannot
// be read, the backup's are all that there is.
func (r *restore) carrySecrets(sealed []byte) []byte {
	var here vault.Storage = vault.Folder(r.Data)
	if r.postgres != nil {
		here = secret.Shared{DB: r.postgres, Getenv: r.Getenv}
	}
	if stored, err := here.Load(); err == nil && len(stored) == 0 { // removing the last secret leaves a sealed empty list
		return sealed
	}
	var narrowed []byte
	var removed []string
	present, err := vault.Open(here)
	if err == nil {
		narrowed, removed, err = present.Narrow(sealed)
	}
	if err != nil {
		r.remark("The stored secrets are as in the backup, with any that were removed since: %v.", err)
		return sealed
	}
	if removed != nil {
		r.remark("These stored secrets and logins stay removed: %s.", strings.Join(removed, ", "))
	}
	return narrowed
}
