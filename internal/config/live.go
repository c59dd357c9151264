package config

import (
	"reflect"
	"slices"
	"sync/atomic"
)

// Live is the configuration in force, which a reload replaces whole.
type Live struct {
	atomic.Pointer[Config]
	first *Config
}

// NewLive starts with c.
func NewLive(c *Config) *Live {
	live := &Live{first: c}
	live.Store(c)
	return live
}

// AwaitingRestart lists the keys that are read only at the start, and that a reload has changed since.
func (l *Live) AwaitingRestart() (keys []string) {
	was, is := l.first, l.Load()
	for key, same := range map[string]bool{
		"database": was.Database == is.Database,
		"listen":   was.Listen == is.Listen,
		"node":     was.Node == is.Node,
		"s3":       was.S3 == is.S3,
		"traces":   was.Traces == is.Traces,
		"host":     reflect.DeepEqual(was.Host, is.Host),
	} {
		if !same {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
