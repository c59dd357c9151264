//go:build !linux

package resident

// ReleaseStartupPages does nothing on this system.
func ReleaseStartupPages() {}
