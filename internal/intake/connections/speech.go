package connections

import (
	"context"
	"log/slog"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/core"
)

// Transcribe hears the voice notes of an event that comes through the API, and so through no adapter.
func (cs *Channels) Transcribe(ctx context.Context, e *core.Event) {
	env := channel.Env{Inlet: healthLog{log: cs.Log}, Log: cs.Log, Getenv: cs.Getenv, Speech: cs.Config.Load().Speech}
	chatkit.NewLink("speech", env, channel.Speech{}).Transcribe(ctx, e, true)
}

// healthLog is the inlet of a link that only transcribes, and so uses no other method. No channel's health is at
// stake, and the event itself says what could not be heard.
type healthLog struct {
	channel.Inlet
	log *slog.Logger
}

func (h healthLog) Health(problem error) {
	if problem != nil {
		h.log.Warn("a voice note could not be transcribed", "problem", problem)
	}
}
