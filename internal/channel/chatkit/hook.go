package chatkit

import (
	"context"
	"io"
	"net/http"
	"time"
)

// HookBody reads a webhook's body. When it is not a POST or is too large, it answers and gives false.
func HookBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.Method != http.MethodPost {
		http.Error(w, "events are sent by POST", http.StatusMethodNotAllowed)
		return nil, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<20))
	if err != nil {
		http.Error(w, "the body is incomplete or over 4 MB", http.StatusRequestEntityTooLarge)
	}
	return body, err == nil
}

// Stored runs a webhook's work and answers 200 only if it succeeds. The work outlives the request:
// a service that hangs up after three seconds would otherwise never get a large file through.
func (l *Link) Stored(w http.ResponseWriter, r *http.Request, store func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 5*time.Minute)
	defer cancel()
	err := store(ctx)
	l.Report("webhook", err)
	if err != nil {
		http.Error(w, "not stored; send it again", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}")
}
