package api

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/channel/local"
	"superagent/internal/core"
	"superagent/internal/server/command"
)

// Said is a member's message in their own private chat.
type Said struct {
	Text        string      `json:"text"`
	Space       string      `json:"space,omitempty"` // the default is their home
	Attachments []core.File `json:"attachments,omitempty"`
	// Key makes a message that is sent again count once.
	Key string `json:"key,omitempty"`
}

// Listen asks for the agent's messages after one, waiting up to so many seconds for the first.
type Listen struct {
	After core.OutgoingID `json:"after,omitzero"`
	Wait  int             `json:"wait,omitempty"`
}

// Messages are the agent's, oldest first.
type Messages struct {
	Messages []core.Outgoing `json:"messages"`
}

// Say stores a person's message in their private chat.
func Say(r *Request, in Said) (Made, error) {
	if strings.TrimSpace(in.Text) == "" && len(in.Attachments) == 0 {
		return Made{}, core.Invalidf("the message is empty")
	}
	if err := checkSize(in.Text, in.Attachments); err != nil {
		return Made{}, err
	}
	e := local.Event(r.Person, in.Text, in.Attachments)
	if in.Key != "" {
		e.Key = fmt.Sprintf("%x", sha256.Sum256([]byte(r.Person+"\n"+in.Key)))
		e.Message = e.Key
	}
	if err := r.Reading(func(h *command.Reader) (err error) { e.Space, err = h.Space(in.Space); return err }); err != nil {
		return Made{}, err
	}
	r.Channels.Transcribe(r.Context(), &e)
	ids, err := r.Intake.Accept(r.Context(), core.LocalChannel, e)
	if err != nil {
		return Made{}, err
	}
	return Made{ids[0].Ref()}, nil
}

var chatRoutes = []Route{
	Define("POST /v1/chat", "Write to the agent in private.", Say),
	Define("GET /v1/chat", "Wait for the agent's private messages.", func(r *Request, in Listen) (out Messages, err error) {
		err = r.await(in.Wait, 0, func(h *command.Reader) bool {
			out.Messages = list(h.Snap.PlaceOutgoing(core.LocalChannel, r.Person, in.After, 200))
			return len(out.Messages) > 0
		})
		slices.Reverse(out.Messages)
		for i, m := range out.Messages {
			out.Messages[i].Text = r.Secrets.Mask(m.Text)
		}
		return out, err
	}),
}
