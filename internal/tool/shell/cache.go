package shell

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"superagent/internal/job"
	"superagent/internal/store"
	"superagent/internal/text"
)

// CacheFolder names the folder in which a machine keeps a repository's objects, packages and build results.
func CacheFolder(channel, repo string) string {
	return fmt.Sprintf("cache-%.8x", sha256.Sum256([]byte(channel+"/"+repo)))
}

// cacheFor names the caches of the repository that a command works on: the one that it runs in, or else one that it
// names, or else the task's first on that machine. With no checkout it is "".
func cacheFor(snap *store.Snapshot, r job.Run, a startArgs) (folder string) {
	best := 0
	for _, c := range job.CheckoutsOn(snap, r.Of, r.Machine) {
		fit, name := 1, path.Base(c.Dir)
		if strings.Contains("/"+a.Dir+"/", "/"+name+"/") {
			fit = 3
		} else if text.HasWord(a.Command, name) {
			fit = 2
		}
		if fit > best {
			folder, best = CacheFolder(c.Channel, c.Repo), fit
		}
	}
	return folder
}
