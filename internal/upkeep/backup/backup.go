// Package backup packs an installation into one file while its server runs, and puts one back. The
// file is the same from either kind of database, and a restore changes nothing unless all of it is sound.
// A restored server repeats nothing until a person resumes it, and gives out no ID a second time.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"superagent/internal/install/datadir"
	"superagent/internal/store"
)

// Sealed is the file of stored secrets, which is encrypted. Its key is not in a backup.
const Sealed = "secrets.age"

// snapshots is the folder for a database's copy while it is being packed.
const snapshots = "snapshots"

// kept is what a backup holds, in the order in which a restore puts it in place.
var kept = []string{datadir.ConfigFile, Sealed, "skills", store.FileName}

// Write packs a snapshot of the database, the configuration in the file config (if any), the stored
// secrets and the skills.
func Write(ctx context.Context, w io.Writer, db *store.DB, data datadir.Data, config string) error {
	scratch, err := newScratch(data)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var size int64
	if err := db.Read(ctx, func(snap *store.Snapshot) error { size = snap.Size(); return nil }); err != nil {
		return err
	}
	if free := data.Free(); free < size { // filling the disk to find that out would refuse people's messages
		return fmt.Errorf("a backup needs %d MB in the data folder for a copy of the database, and %d MB are free",
			size>>20+1, free>>20)
	}
	snapshot := filepath.Join(scratch, store.FileName)
	if err := db.CopyTo(ctx, snapshot); err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(packed)
	for i, source := range []string{config, data.Path(Sealed), data.Path("skills"), snapshot} {
		if err := add(archive, kept[i], source, false); err != nil {
			return fmt.Errorf("packing %s: %w", kept[i], err)
		}
	}
	return errors.Join(archive.Close(), packed.Close())
}

func newScratch(data datadir.Data) (string, error) {
	left, _ := os.ReadDir(data.Path(snapshots)) // by a server that was killed meanwhile
	for _, entry := range left {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 12*time.Hour {
			_ = os.RemoveAll(filepath.Join(data.Path(snapshots), entry.Name()))
		}
	}
	if err := os.MkdirAll(data.Path(snapshots), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(data.Path(snapshots), "")
}

// isSkill reports whether a link in the skills' folder leads to what Workers get as a skill: its folder, or its
// instructions. They are given nothing else through a link.
func isSkill(name, path string) bool {
	const instructions = "SKILL.md"
	switch parts := strings.Split(name, "/"); {
	case len(parts) == 2:
		path = filepath.Join(path, instructions)
	case len(parts) != 3 || parts[2] != instructions:
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// add packs a file, or the plain files and linked skills in a folder, if it exists. linked says that source is such a skill.
func add(archive *tar.Writer, name, source string, linked bool) error {
	real, err := filepath.EvalSymlinks(source)
	if source == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(real, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := name + strings.TrimPrefix(path, real)
		// A link often leads to a whole clone, whose history is no part of the skill and whose settings may hold a token.
		if linked && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if entry.Type() == fs.ModeSymlink && isSkill(name, path) {
			return add(archive, name, path, true)
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err == nil {
			err = archive.WriteHeader(&tar.Header{
				Name:    name,
				Size:    info.Size(),
				Mode:    int64(info.Mode().Perm()),
				ModTime: info.ModTime(),
			})
		}
		if err == nil {
			_, err = io.Copy(archive, file)
		}
		return err
	})
}

// unpack gives the time at which the backup was taken.
func unpack(r io.Reader, dir string) (taken time.Time, err error) {
	packed, err := gzip.NewReader(r)
	if err != nil {
		return taken, err
	}
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && taken.IsZero() {
			return taken, errors.New("it holds no database")
		} else if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, packed) // the checksum comes last
			return taken, err
		} else if err != nil {
			return taken, err
		}
		name := filepath.Clean(header.Name)
		top, _, _ := strings.Cut(name, "/")
		if header.Typeflag == tar.TypeDir {
			continue
		} else if header.Typeflag != tar.TypeReg || !slices.Contains(kept, top) {
			return taken, fmt.Errorf("it holds %.100q, which no backup does", header.Name)
		}
		if name == store.FileName && header.Size > 0 {
			taken = header.ModTime
		}
		if err := save(filepath.Join(dir, name), archive, fs.FileMode(header.Mode)&0o100|0o600); err != nil {
			return taken, err
		}
	}
}

func save(path string, content io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
