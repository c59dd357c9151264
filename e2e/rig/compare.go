package rig

import (
	"os"
	"slices"
	"testing"
	"time"
)

// Round does one piece of a benchmark's work, and says how long the part that counts took.
type Round func(n int) time.Duration

// Builds gives what begin makes of each build that is to be measured: this checkout's, whose folder is "", and then
// that in the folder SUPERAGENT_BESIDE, if it is set. begin hands the folder to Options.Programs.
func Builds[T any](begin func(programs string) T) []T {
	all := []T{begin("")}
	if other := os.Getenv("SUPERAGENT_BESIDE"); other != "" {
		all = append(all, begin(other))
	}
	return all
}

// ByTurns runs a round of each build in turn, so that a machine whose speed drifts favours neither. It reports
// their medians and 99th percentiles.
func ByTurns(b *testing.B, builds []Round) {
	took := make([][]time.Duration, len(builds))
	for n := 0; b.Loop(); n++ {
		for turn := range builds {
			i := (n + turn) % len(builds)
			took[i] = append(took[i], builds[i](n))
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, all := range took {
		slices.Sort(all)
		prefix := []string{"", "beside-"}[i]
		b.ReportMetric(all[len(all)/2].Seconds()*1000, prefix+"p50-ms")
		b.ReportMetric(all[len(all)*99/100].Seconds()*1000, prefix+"p99-ms")
	}
}
