package host

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"superagent/internal/machine/sandbox"
)

func TestAKeyThatComesToASystemFolderLaterIsHiddenToo(t *testing.T) {
	dir := sandbox.Real(t.TempDir())
	put := func(name string, mode os.FileMode) sandbox.Rule {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, nil, mode); err != nil {
			t.Fatal(err)
		}
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		return sandbox.Rule{Path: path, Access: sandbox.Hidden}
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		folder := systemFolder{path: dir}
		put("hosts", 0o644)
		want := sandbox.Rules{put("shadow", 0o640)}
		if got := folder.closed(); !slices.Equal(got, want) {
			t.Errorf("at first: got %v, want %v", got, want)
		}
		want = append(want, put("wireguard.key", 0o600))
		time.Sleep(walkAgainAfter)
		if got := folder.closed(); !slices.Equal(got, want) {
			t.Errorf("later: got %v, want %v", got, want)
		}
		want = sandbox.Rules{put("shadow", 0o644)}
		if err := os.Remove(filepath.Join(dir, "wireguard.key")); err != nil {
			t.Fatal(err)
		}
		time.Sleep(walkAgainAfter)
		if got := folder.closed(); !slices.Equal(got, want) {
			t.Errorf("once one has been opened and the other deleted: got %v, want %v", got, want)
		}
	})
}
