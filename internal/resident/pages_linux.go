package resident

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseStartupPages unmaps the program's own read-only pages. A start touches up to 40 MB of them, mostly in
// libraries' initialisers that never run again. Those that are still needed come back from the kernel's cache.
func ReleaseStartupPages() {
	self, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it they only stay mapped
	var from, to uintptr
	var access string
	readOnlyProgram := false
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) == 0:
		case !strings.HasSuffix(fields[0], ":"): // it begins a mapping
			_, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access)
			readOnlyProgram = err == nil && !strings.Contains(access, "w") && strings.HasSuffix(line, " "+self+"\n") && self != ""
		case fields[0] == "Anonymous:" || fields[0] == "Swap:":
			// A linker or a debugger may have patched pages, and unmapping those would undo that.
			readOnlyProgram = readOnlyProgram && fields[1] == "0"
		case fields[0] == "VmFlags:" && readOnlyProgram: // it ends one
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}
