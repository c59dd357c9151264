// Package channel is the seam to the services where people talk. A channel turns its service's
// events into core.Event and sends what the outbox gives it. It knows nothing of routing or SQL,
// and it acknowledges nothing to its service before Inlet.Accept has returned.
package channel

import (
	"context"
	"io"
	"log/slog"

	"superagent/internal/core"
)

// Kind is one value of `kind` in the configuration.
type Kind struct {
	Name  string
	Style Style
	// Settings returns a pointer to an empty struct whose yaml tags are this kind's own keys. A
	// string field may carry `enum:"a,b"`. The keys name, kind, mode, ignore, trust, public, style
	// and places are common to all kinds and are not its business.
	Settings func() Settings
	// Setups are the ways in which `init` and the panel can set the kind up. Most kinds have one.
	Setups []Setup
}

// Settings are one configured channel's own keys.
type Settings interface {
	// Check names each mistake, joined with errors.Join. It reads neither environment nor network.
	Check() error
	// Traits states the facts about the service, as it is configured. It uses no network.
	Traits() Traits
	// Open makes the channel without using the network. A missing credential is an error that
	// names its variable.
	Open(env Env) (Channel, error)
}

// Style is the tone in which the agent writes in a channel. Nothing about trust or threading depends on it.
type Style string

// The styles.
const (
	Chat   Style = "chat"   // short, with the rest as a file
	Forge  Style = "forge"  // as on an issue or a pull request
	Letter Style = "letter" // as in a mail
)

// Env is what a channel is given.
type Env struct {
	Name     string
	Inlet    Inlet
	Calendar CalendarStore
	Log      *slog.Logger
	Getenv   func(string) string
	// Speech transcribes voice notes, unless the channel names an endpoint of its own.
	Speech Speech
}

// Inlet is a channel's way in.
type Inlet interface {
	// Accept stores the events durably, in order, all or none. One seen before gives its earlier ID.
	Accept(ctx context.Context, events ...core.Event) ([]core.TriggerID, error)
	// Knows reports whether a message is stored, as an event or as one that we sent. An empty place is
	// for IDs that are the same in every place, as a mail's are.
	Knows(ctx context.Context, place, message string) (bool, error)
	// Load and Save keep the channel's own durable state, such as cursors. Load gives "" for none,
	// and saving "" deletes.
	Load(ctx context.Context, key string) (string, error)
	Save(ctx context.Context, key, value string) error
	// Health reports a problem, with its remedy in the text, or nil once all is well.
	Health(problem error)
	// Undelivered reports that a message which Send had handed over failed afterwards. A report can
	// overtake the record of the send, and then gets an error, so that the service repeats it.
	Undelivered(ctx context.Context, messageID, reason string) error
}

// Channel is one connection to a service. A channel that takes webhooks is also an http.Handler,
// served at /hooks/NAME with no token: it checks the service's signature and limits the body itself.
type Channel interface {
	// Run receives events until ctx ends or the link fails. After an error it is called again, with
	// back-off, and the error is shown as the channel's health. It catches up on what was missed,
	// but acts on no history the first time that it connects.
	Run(ctx context.Context) error
	// Split cuts Markdown into Markdown parts, each of which fits one message of the service.
	Split(markdown string) []string
	// Send delivers one part and returns the service's ID for it. See Failure for its errors.
	Send(ctx context.Context, m Message) (messageID string, err error)
}

// Acknowledger is a channel that can show that a message was heard, by a reaction or typing mark.
type Acknowledger interface {
	Acknowledge(ctx context.Context, to Address) error
}

// Editor is a channel that can change a message which it has sent.
type Editor interface {
	// Edit gives the message that Send returned messageID for the text and choices of m. It is safe to repeat.
	Edit(ctx context.Context, messageID string, m Message) error
}

// Importer is a channel that can store a file of its service's messages as history. Where the channel
// is nobody's own, that history is private to the person who brings it.
type Importer interface {
	Import(ctx context.Context, file io.Reader, person string) (Imported, error)
}

// Imported is what an import stored, and why it left any message out.
type Imported struct {
	IDs     []core.TriggerID `json:"ids"`
	Skipped []string         `json:"skipped,omitempty"`
}

// Address says where a message goes. Its fields are those of the core.Event being answered.
type Address struct {
	Place string `json:"place,omitempty"`
	// Thread is the event's Thread or, where that was empty, the Message that opened the thread.
	// It is empty when the agent starts a conversation in Place.
	Thread  string `json:"thread,omitempty"`
	ReplyTo string `json:"reply_to,omitempty"` // the Message being answered, if any
	Route   string `json:"route,omitempty"`
	// Account is set, and all else empty, to start a private conversation with that account.
	Account string `json:"account,omitempty"`
}

// Message is one part of an outgoing message.
type Message struct {
	ID core.OutgoingID
	// Key is the same on every attempt at this part and unique in the world: 24 letters and digits.
	Key string
	// Again says that an earlier attempt may have arrived. The channel reuses the key or looks for
	// that attempt; where the service allows neither, it fails with Unknown and sends nothing.
	Again   bool
	To      Address
	Subject string // of the conversation, where the service has subjects
	Text    string // Markdown, from people and models: it must never ping everyone or inject markup
	Files   []core.File
	// Choices become buttons where the service has them. Text already says what to type instead.
	Choices []Choice
	// Recipients, if it has any, stand in place of those that To implies. Only a mailbox is given them, or a Quote.
	Recipients Recipients
	Quote      *Quote
	// Draft saves the message for its owner to send. Only a channel that KeepsDrafts is given one.
	Draft bool
}

// Choice is a button. Pressing it makes a core.Button event whose Text is Command and whose Author
// is the person who pressed it.
type Choice struct {
	Label   string `json:"label"`
	Command string `json:"command"` // at most 64 bytes
}
