package connections_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/intake/connections"
	"superagent/internal/store/storetest"
)

func TestAVoiceNoteIsHeardAfterOneThatWasRefused(t *testing.T) {
	var calls atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, `{"text": "Buy milk."}`)
	}))
	defer endpoint.Close()
	channels := &connections.Channels{DB: storetest.Open(t), Log: slog.New(slog.DiscardHandler),
		Getenv: func(string) string { return "" }, Config: config.NewLive(&config.Config{Speech: channel.Speech{URL: endpoint.URL}})}
	e := core.Event{Files: []core.File{{Name: "broken.ogg", Data: []byte("a")}, {Name: "sound.ogg", Data: []byte("b")}}}
	channels.Transcribe(t.Context(), &e)
	if e.Files[1].Text != "Buy milk." || !strings.Contains(e.Text+e.Detail, "broken.ogg") {
		t.Fatalf("the event tells of only one of its voice notes: %+v", e)
	}
}
