// Package demo plays a team's morning through a real server. The people and the model are scripts
// behind HTTP; intake, triage, tasks, sandboxed jobs and approvals are the product's own.
package demo

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"superagent/internal/model"
	"superagent/internal/model/scripted"
	"superagent/internal/retry"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
)

// Banner says on every page what is not real.
const Banner = "This is a demo. The people, the model and its prices are scripted; triage, tasks, jobs and approvals run for real."

// Stage is the scripted model, and the chat service that takes the agent's messages.
type Stage struct {
	// Config is the configuration of a server that uses them.
	Config string

	speed     float64
	chat      *http.Server
	stopModel func()
	asking    sync.Map // the IDs of the tasks that wait for an answer
}

// Open sets the stage. A speed of 1 plays the morning in about two minutes.
func Open(speed float64) (*Stage, error) {
	s := &Stage{speed: speed}
	m := &scripted.Model{
		Script:  s.answer,
		Latency: func(model.Usage) time.Duration { return s.scaled(1500 * time.Millisecond) },
	}
	modelURL, stop, err := m.Serve()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, err
	}
	s.stopModel = stop
	s.chat = &http.Server{
		Handler:           http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		ReadHeaderTimeout: time.Minute,
	}
	go func() { _ = s.chat.Serve(listener) }() // it ends with Close
	s.Config = strings.NewReplacer("$MODEL", modelURL, "$CHAT", "http://"+listener.Addr().String()).Replace(config)
	return s, nil
}

// Close stops both servers.
func (s *Stage) Close() error {
	s.stopModel()
	return s.chat.Close()
}

func (s *Stage) scaled(d time.Duration) time.Duration { return time.Duration(float64(d) / s.speed) }

// Play posts the morning's messages, and returns after the last.
func (s *Stage) Play(ctx context.Context, server client.Client) error {
	for i, line := range morning {
		if retry.Sleep(ctx, s.scaled(line.after)) != nil {
			return nil
		}
		channel, place, _ := strings.Cut(line.where, "/")
		path := "/v1/triggers"
		body := any(api.Posted{
			Channel:    channel,
			Place:      place,
			ID:         fmt.Sprint("m", i),
			Author:     strings.ToLower(line.who),
			AuthorName: line.who,
			Text:       &line.says,
			Mention:    strings.HasPrefix(line.says, "@agent"),
		})
		if line.where == "" {
			path, body = "/v1/chat", api.Said{Text: line.says}
		}
		if _, err := client.Post[api.Made](ctx, server, path, body); err != nil && ctx.Err() == nil {
			return fmt.Errorf("posting the demo's message %d: %w", i+1, err)
		}
	}
	return nil
}
