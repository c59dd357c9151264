package panel

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/store"
	"superagent/internal/text"
)

const (
	shownOutput = 16 << 10
	// outputWait keeps a slow machine from holding up the page.
	outputWait = 2 * time.Second
	// longestSecret is how much of one piece of output is held back, in case a secret goes on in the next.
	longestSecret = 64 << 10
)

type job struct {
	core.Job
	Note string
	Open bool
}

// hasOutput reports whether a job's machine holds output that has been neither forgotten nor let expire.
func hasOutput(j core.Job) bool {
	ended := j.State == core.JobEnded && j.Size > 0 && j.Output != ""
	return j.Machine != "" && j.Summary != store.Forgotten && (ended || j.State == core.JobStarted)
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// fetchOutput fetches the end of running jobs' output from their machines. No transaction may be open.
func fetchOutput(r *api.Request, jobs []*job) {
	ctx, cancel := context.WithTimeout(r.Context(), outputWait)
	defer cancel()
	for _, j := range jobs {
		if j.Offline {
			j.Note = "It waits for its machine to come back."
		}
		if j.State != core.JobStarted || j.Machine == "" || j.Offline {
			continue
		}
		m := r.Fleet.Machine(j.Machine)
		chunk, err := m.Output(ctx, j.Key, 0, shownOutput)
		if err == nil && chunk.Size > shownOutput {
			j.Note = "Only the end is shown."
			chunk, err = m.Output(ctx, j.Key, chunk.Size-shownOutput, shownOutput)
			_, whole, _ := strings.Cut(string(chunk.Data), "\n")
			chunk.Data = []byte(cmp.Or(whole, string(chunk.Data)))
		}
		if err != nil {
			j.Note = "Its output cannot be read just now."
		}
		j.Output = r.Secrets.Mask(text.Valid(colours().ReplaceAllString(string(chunk.Data), "")))
	}
}

// wholeOutput answers with all that a job has printed so far, as plain text.
func wholeOutput(w http.ResponseWriter, r *api.Request) error {
	var j core.Job
	if err := r.Reading(func(h *command.Reader) (err error) { j, err = command.Find[core.Job](h, r.ID()); return err }); err != nil {
		return err
	}
	if !hasOutput(j) {
		return &api.Error{Status: http.StatusNotFound, Message: "no output of " + j.ID.String() + " is kept"}
	}
	m := r.Fleet.Machine(j.Machine)
	chunk, err := m.Output(r.Context(), j.Key, 0, machine.MaxChunk)
	if err != nil {
		return &api.Error{Status: http.StatusConflict, Message: "the output cannot be read from " + j.Machine + ": " + err.Error()}
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	var held string
	for size, read := chunk.Size, int64(0); ; {
		read += int64(len(chunk.Data))
		held = r.Secrets.Mask(colours().ReplaceAllString(held+string(chunk.Data), ""))
		if read >= size || len(chunk.Data) == 0 {
			break
		}
		ready := max(len(held)-longestSecret, 0)
		_, _ = io.WriteString(w, held[:ready]) // it fails only when the browser has gone, which ends the context
		held = held[ready:]
		if chunk, err = m.Output(r.Context(), j.Key, read, machine.MaxChunk); err != nil {
			held = "\n[the rest cannot be read just now]\n"
			break
		}
	}
	_, _ = io.WriteString(w, held)
	return nil
}
