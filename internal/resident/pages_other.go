//go:build !linux

package app

func releaseStartupPages() {}
