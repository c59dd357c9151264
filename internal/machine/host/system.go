package host

import (
	"os"
	"slices"
	"sync"
	"time"

	"superagent/internal/machine/sandbox"
)

// walkAgainAfter is how old a list of closed files may be. A walk of /etc takes about as long as a whole job.
const walkAgainAfter = time.Minute

// systemFolder is a folder of the operating system's that jobs may read, apart from what is closed to other users.
// A key may be put there at any time in the months that a host runs, so one look is not enough.
type systemFolder struct {
	path string

	mu     sync.Mutex
	walked time.Time
	rules  sandbox.Rules
}

// closed returns the rules that hide those files. One that has been hidden stays so, since under Landlock a job can
// change its mode.
func (f *systemFolder) closed() sandbox.Rules {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.walked) < walkAgainAfter {
		return f.rules
	}
	found := sandbox.Closed(f.path)
	for _, rule := range f.rules {
		if _, err := os.Lstat(rule.Path); err == nil && !slices.Contains(found, rule) {
			found = append(found, rule)
		}
	}
	f.walked, f.rules = time.Now(), found
	return found
}
