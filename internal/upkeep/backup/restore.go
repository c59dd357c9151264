package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/outbox"
	"superagent/internal/state/people"
	"superagent/internal/store"
	"superagent/internal/upkeep/forget"
)

// Target is where a backup is restored to.
type Target struct {
	Data datadir.Data
	// Config is the path of the configuration in force, or "". It says which database is meant.
	Config string
	// Load reads a configuration, and gives the defaults for "".
	Load func(path string) (*config.Config, error)
	// OpenPostgres opens the database that a configuration names.
	OpenPostgres func(*config.Config) (*store.DB, error)
	// Getenv finds the key of the secrets that are stored there.
	Getenv func(string) string
}

// Report is what a restore did.
type Report struct {
	Pending
	// Jobs are those that had not ended. Unlike Pending they hold words.
	Jobs []core.Job
	// Replaced is the folder that holds what was there before, or "".
	Replaced string
	// Carried is nil if there was no newer database to go by.
	Carried *Carried
	// Remarks are what else its person must know.
	Remarks []string
}

// restore is one under way.
type restore struct {
	Target
	Report
	scratch string
	// here is the configuration in force, and theirs the backup's. Either is nil if it cannot be read.
	here, theirs *config.Config
	postgres     *store.DB // or nil
	wasNode      bool      // the data folder has belonged to a node before
	readmitted   []string  // by the backup's configuration
}

// Restore puts a backup in a data folder that no server is using, and in the database that the folder's
// configuration names. All that can fail is done in a scratch folder first.
func Restore(ctx context.Context, file io.Reader, to Target) (Report, error) {
	lock, err := store.LockFolder(ctx, string(to.Data))
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()
	r := &restore{Target: to, wasNode: to.Data.Read(datadir.NodeFile) != ""}
	if r.scratch, err = newScratch(to.Data); err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(r.scratch)
	db, err := r.open(ctx, file)
	if err != nil {
		return Report{}, fmt.Errorf("this is not a sound backup, so nothing was changed: %w", err)
	}
	err = r.connect(ctx)
	if r.postgres != nil {
		defer r.postgres.Close()
	}
	if err == nil {
		err = r.prepare(ctx, db)
	}
	if err == nil && r.postgres != nil {
		err = store.Copy(ctx, db, r.postgres, store.Copying{Replace: true})
	}
	if err = errors.Join(err, db.Close()); err != nil {
		return Report{}, fmt.Errorf("the restore failed, and nothing was changed: %w", err)
	}
	err = r.install()
	return r.Report, err
}

func (r *restore) path(name string) string { return filepath.Join(r.scratch, name) }

func (r *restore) remark(format string, args ...any) {
	r.Remarks = append(r.Remarks, fmt.Sprintf(format, args...))
}

// open unpacks and checks the backup, and brings its database to this version's format.
func (r *restore) open(ctx context.Context, file io.Reader) (db *store.DB, err error) {
	if r.Taken, err = unpack(file, r.scratch); err != nil {
		return nil, err
	}
	if db, err = store.OpenFile(ctx, r.path(store.FileName)); err != nil {
		return nil, err
	}
	if err := db.Read(ctx, (*store.Snapshot).Verify); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// connect opens the PostgreSQL database, if one is meant. With no configuration here none is, whatever
// the backup's says: trying a backup out on a spare machine must not overwrite the database it came from.
func (r *restore) connect(ctx context.Context) (err error) {
	r.theirs, _ = r.Load(datadir.Data(r.scratch).Config(""))
	r.here, err = r.Load(r.Config)
	if err != nil && (r.wasNode || (r.theirs != nil && r.theirs.Database != "")) {
		return fmt.Errorf("the configuration here must say which database to restore into; mend it, or move it away "+
			"for SQLite: %w", err)
	}
	if r.here == nil || r.here.Database == "" { // a configuration that cannot be read may be why a restore is wanted
		return nil
	}
	if r.postgres, err = r.OpenPostgres(r.here); err != nil {
		return err
	}
	return r.postgres.Read(ctx, (*store.Snapshot).NoNodes)
}

// formerCopy is the name in the scratch folder of a copy of the PostgreSQL database that is replaced.
const formerCopy = "postgres.db"

// openFormer opens the database that is about to be replaced, as a SQLite file. It gives nil if there is
// none. One that is damaged is the likeliest reason for a restore, and so is no error.
func (r *restore) openFormer(ctx context.Context) (*store.DB, error) {
	path := r.Data.Path(store.FileName)
	if r.postgres != nil {
		path = r.path(formerCopy)
		if err := r.postgres.CopyTo(ctx, path); err != nil {
			return nil, fmt.Errorf("keeping a copy of the database that is there; to do without, name an empty one: %w", err)
		}
	} else if _, err := os.Stat(path); err != nil {
		return nil, nil
	}
	db, err := store.OpenFile(ctx, path)
	if err != nil {
		r.remark("The database that was here could not be opened: %v", err)
		return nil, nil
	}
	return db, nil
}

// prepare makes the backup's database, and the files beside it, what the server will start from.
func (r *restore) prepare(ctx context.Context, db *store.DB) error {
	former, err := r.openFormer(ctx)
	if err != nil {
		return err
	}
	revised := false
	if former != nil {
		defer former.Close()
		err = former.Read(ctx, func(old *store.Snapshot) error { return r.revise(ctx, db, old) })
		if revised = err == nil; !revised {
			r.remark("The database that was here could not be read through: %v", err)
		}
	}
	if !revised {
		if err := r.revise(ctx, db, nil); err != nil {
			return err
		}
	}
	if r.Carried != nil && r.Carried.Forgotten > 0 {
		if err := db.Scrub(ctx); err != nil {
			return err
		}
	}
	c, err := r.chooseConfig()
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		r.Pending = *PendingIn(tx.Snapshot)
		r.Jobs = tx.AllLiveJobs()
		if _, known := tx.Person(people.Owner(c)); known {
			outbox.Notify(tx, c, outbox.Notice{Text: r.Summary(), AtOnce: true})
		}
		return r.moveSecrets(tx)
	})
}

// revise pauses the backup's agent, moves its IDs on, and carries over what the former database knows if
// that is a later state of the same one. It is undone whole if the former one turns out to be damaged.
func (r *restore) revise(ctx context.Context, db *store.DB, former *store.Snapshot) error {
	r.Carried, r.readmitted = nil, nil
	defaults, err := r.Load("")
	if err != nil {
		return err
	}
	return db.WriteAlone(ctx, func(tx *store.Tx) error {
		active := former != nil && !former.LastActive().IsZero()
		newer := active && former.Continues(tx.Snapshot) && !former.LastActive().Before(tx.LastActive())
		lastOutgoing := tx.NextIDs()["outgoing"] - 1
		var used map[string]int64
		if former != nil {
			used = former.NextIDs()
		}
		tx.SkipIDs(func(table string, next, rows int64) int64 {
			if newer {
				return used[table]
			}
			return max(used[table], next+jump(rows, tx.Now.Sub(r.Taken)))
		})
		if r.postgres == nil || !r.wasNode {
			tx.MergeHosts()
		}
		pause(tx, store.Restored{Taken: r.Taken, At: tx.Now, LastOutgoing: lastOutgoing})
		if newer {
			r.Carried = carry(former, tx, cmp.Or(r.here, r.theirs, defaults))
			r.readmitted = readmitted(former, cmp.Or(r.theirs, defaults))
		}
		tx.Audit(core.Audit{Action: "restore the backup of " + r.Taken.UTC().Format(time.RFC3339),
			Basis: "a command on the server's host"})
		if former != nil {
			return former.Err()
		}
		return nil
	})
}

// jump is how many IDs of one kind are left out when nothing says how many were used after a backup. It
// grows by the second, so two restores of the same backup start from different places.
func jump(rows int64, age time.Duration) int64 {
	const least, longest = 100_000, 10 * 365 * 24 * time.Hour
	return least + rows + int64(min(max(age, 0), longest).Seconds())
}

// install moves what is here to a folder of its own, and the backup's files into its place.
func (r *restore) install() error {
	moves := [][2]string{{r.path(formerCopy), store.FileName}}
	names := []string{Sealed, "skills"}
	if r.postgres == nil {
		names = append(names, store.FileName, store.FileName+"-wal", store.FileName+"-shm")
	}
	if _, err := os.Stat(r.path(datadir.ConfigFile)); err == nil {
		names = append(names, datadir.ConfigFile)
	}
	names = append(names, unusedConfig)
	for _, name := range names {
		moves = append(moves, [2]string{r.Data.Path(name), name})
	}
	for _, move := range moves {
		if err := r.setAside(move[0], move[1]); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := os.Rename(r.path(name), r.Data.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *restore) setAside(path, name string) (err error) {
	if _, err := os.Lstat(path); err != nil {
		return nil
	}
	if r.Replaced == "" {
		if r.Replaced, err = os.MkdirTemp(string(r.Data), forget.ReplacedPrefix); err != nil {
			return err
		}
	}
	return os.Rename(path, filepath.Join(r.Replaced, name))
}
