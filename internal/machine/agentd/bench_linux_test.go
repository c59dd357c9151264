package agentd

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"superagent/internal/machine"
	"superagent/internal/testenv"
)

func BenchmarkIdleMemory(b *testing.B) {
	r := newRig(b, "")
	measure := func(when string) func() {
		time.Sleep(time.Second)
		resident, private := testenv.Megabytes(b, r.daemon.Process.Pid, "VmRSS"), testenv.Megabytes(b, r.daemon.Process.Pid, "RssAnon")
		return func() {
			b.ReportMetric(resident, "resident-MB-"+when)
			b.ReportMetric(private, "private-MB-"+when)
		}
	}
	defer measure("fresh")() // the loop would drop what was reported before it
	for n := 0; b.Loop(); n++ {
		r.finish(r.start(machine.Command{Key: fmt.Sprint("j", n), Script: "true"}))
	}
	measure("after-jobs")()
}

// BenchmarkGigabyteOfOutput also fetches all of it over the link. It reports the rise of each peak.
func BenchmarkGigabyteOfOutput(b *testing.B) {
	const size = 1 << 30
	for b.Loop() {
		r := newRig(b, "")
		server, daemon := testenv.Megabytes(b, os.Getpid(), "VmRSS"), testenv.Megabytes(b, r.daemon.Process.Pid, "VmRSS")
		r.start(machine.Command{Key: "j1", Script: fmt.Sprintf("yes | head -c %d; %s", size, held)})
		testenv.Until(b, "a gigabyte", func() bool {
			chunk, _ := r.laptop().Output(b.Context(), "j1", 0, 0)
			return chunk.Size == size
		})
		claim, _ := os.ReadFile(filepath.Join(r.data, "host/jobs/j1/claim"))
		supervisor, _ := strconv.Atoi(string(claim))
		b.ReportMetric(testenv.Megabytes(b, supervisor, "VmHWM"), "MB-supervisor")
		r.release()
		if exit, _ := r.finish("j1"); exit.Code != 0 || exit.Size != size {
			b.Fatalf("%+v", exit)
		}
		for offset := int64(0); offset < size; offset += machine.MaxChunk {
			if chunk, err := r.laptop().
				Output(b.Context(), "j1", offset, machine.MaxChunk); len(
				chunk.Data,
			) != machine.MaxChunk {
				b.Fatal(err)
			}
		}
		b.ReportMetric(testenv.Megabytes(b, os.Getpid(), "VmHWM")-server, "MB-server-rise")
		b.ReportMetric(testenv.Megabytes(b, r.daemon.Process.Pid, "VmHWM")-daemon, "MB-agentd-rise")
	}
}
