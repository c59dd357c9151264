package backup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"superagent/internal/install/datadir"
	"superagent/internal/store/storetest"
)

func TestABackupHoldsTheSkillsThatAreLinkedAndNothingElseThatIs(t *testing.T) {
	data, elsewhere := datadir.Data(t.TempDir()), t.TempDir()
	err := errors.Join(os.MkdirAll(data.Path("skills/notes"), 0o700), os.CopyFS(elsewhere, fstest.MapFS{
		"deploy/SKILL.md": {Data: []byte("deploy")}, "deploy/bin/run": {Data: []byte("run")},
		"deploy/.git/config": {Data: []byte("token")}, "notes.md": {Data: []byte("notes")}, "private/key": {Data: []byte("key")},
	}))
	for link, target := range map[string]string{
		data.Path("skills/deploy"):              "deploy",
		data.Path("skills/notes/SKILL.md"):      "notes.md",
		data.Path("skills/notes/key"):           "private/key",
		data.Path("skills/private"):             "private",
		data.Path("skills/gone"):                "gone",
		filepath.Join(elsewhere, "deploy/loop"): "deploy",
	} {
		err = errors.Join(err, os.Symlink(filepath.Join(elsewhere, target), link))
	}
	var packed bytes.Buffer
	if err := errors.Join(err, Write(t.Context(), &packed, storetest.OpenAt(t, "", nil), data, "")); err != nil {
		t.Fatal(err)
	}
	unpacked := t.TempDir()
	if _, err := unpack(&packed, unpacked); err != nil {
		t.Fatal(err)
	}
	got, files := "", os.DirFS(unpacked)
	err = fs.WalkDir(files, "skills", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		got += name + "=" + string(content) + " "
		return err
	})
	if want := "skills/deploy/SKILL.md=deploy skills/deploy/bin/run=run skills/notes/SKILL.md=notes "; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
