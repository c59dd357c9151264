package panel_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/server/api"
)

// BenchmarkPage fetches pages over loopback, with 1,000 triggers and 200 ended tasks stored.
func BenchmarkPage(b *testing.B) {
	fetchers := rig.Builds(func(programs string) func(path string) {
		a := rig.Start(b, rig.Options{Programs: programs,
			Script: rig.Script{Router: rig.Dispatch, Worker: func(rig.Item) rig.Calls { return rig.Done("Done.") }}})
		a.Model.Forget()
		for i := range 1000 {
			a.Write(api.Posted{Author: "tom", Mention: i%5 == 0}, fmt.Sprint("Message ", i))
		}
		a.Task("W200", core.Done)
		a.Settle()
		priya, _ := member(a, "Priya")
		return func(path string) {
			if status, body := priya.ask(http.MethodGet, path, nil); status != http.StatusOK {
				b.Error(body)
			}
		}
	})
	for name, path := range map[string]string{"needs": "/", "work": "/work", "events": "/events", "cost": "/cost"} {
		b.Run(name, func(b *testing.B) {
			var rounds []rig.Round
			for _, fetch := range fetchers {
				rounds = append(rounds, func(int) time.Duration {
					began := time.Now()
					fetch(path)
					return time.Since(began)
				})
			}
			rig.ByTurns(b, rounds)
		})
	}
}
