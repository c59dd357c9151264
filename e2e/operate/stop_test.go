package operate_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "superagent/e2e/rig"
	"superagent/internal/testenv"
)

func TestStopEndsTheServerAndItsWatchdog(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"up", "serve"} {
		a := Start(t, Options{Command: []string{command}})
		a.Refused("not --url", "stop", "--url", a.URL)
		has(t, a.Run("stop"), "Stopped.")
		a.Refused("superagent up", "status")
		a.Wait()
		has(t, a.Run("stop"), "No server is using "+a.Data)
	}
}

func TestStopAfterACrashSignalsNothing(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{})
	a.Kill()
	has(t, a.Run("stop"), "No server is using")
}

func TestChatTakesFiles(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{Script: Script{Router: pong}})
	plan, costs := filepath.Join(t.TempDir(), "plan, final.txt"), filepath.Join(t.TempDir(), "costs.csv")
	a.Must(os.WriteFile(plan, []byte("ship on Tuesday"), 0o600))
	a.Must(os.WriteFile(costs, []byte("glue,42.50"), 0o600))
	a.Refused("no such file", "chat", "--file", plan, "--file", plan+".gone", "never sent")
	has(t, a.Run("chat", "--file", plan, "-f", costs, "read these"), "pong to T1")
	has(t, a.Heard("router", "read these").Fresh, "plan, final.txt", "ship on Tuesday", "glue,42.50")
	has(t, a.Run("chat", "--file", plan), "pong to T2")
}

func TestChatWaitsThroughARestart(t *testing.T) {
	t.Parallel()
	var restarted atomic.Bool
	a := Start(t, Options{Script: Script{Router: func(i Item) Calls {
		if !restarted.Load() {
			<-t.Context().Done()
		}
		return pong(i)
	}}})
	var out strings.Builder
	chat := a.Command("chat", "are you there?")
	chat.Stdout, chat.Stderr = &out, &out
	a.Must(chat.Start())
	a.Heard("router", "are you there?")
	testenv.Until(t, "the message to be acknowledged", func() bool {
		return a.Metric(`superagent_http_seconds_count{route="POST /v1/chat"}`) == 1
	})
	restarted.Store(true)
	a.Restart()
	if err := chat.Wait(); err != nil || !strings.Contains(out.String(), "pong to T1") {
		t.Errorf("it ended with %v, and printed %s", err, &out)
	}
	a.Refused("this takes the ID of a task", "cancel", "T1")
}
