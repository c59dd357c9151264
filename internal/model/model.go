// Package model is the seam to language models. A transcript in these types is stored as JSON and
// replayed for months, and the same transcript always becomes the same bytes on the wire.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Model answers one request. Implementations are safe for concurrent use.
type Model interface {
	// Complete returns a whole answer, or an *Error, or the context's error. With an error, the
	// answer holds only Spent.
	Complete(ctx context.Context, req Request) (Answer, error)
}

// Request is one call's whole context.
type Request struct {
	System string
	Tools  []Tool
	Turns  []Turn // starts and ends with a User turn
	// Patience is how long the whole call may wait on models that write nothing. A model and its
	// fallback get half each, and an answer that keeps coming is never cut off. Zero is for work that
	// nobody waits on: it gives up on a model only after ten minutes without a byte.
	Patience time.Duration
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments object
}

// Speaker is the author of a turn.
type Speaker string

// The speakers.
const (
	User      Speaker = "user"
	Assistant Speaker = "assistant"
)

// Turn is one side's contribution. A User turn holds one result for each call of the turn before
// it, then optional text and images. An Assistant turn may be empty.
type Turn struct {
	Speaker   Speaker    `json:"speaker"`
	Results   []Result   `json:"results,omitempty"`
	Text      string     `json:"text,omitempty"`
	Images    []Image    `json:"images,omitempty"`
	Calls     []Call     `json:"calls,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitempty"`
}

// Call is the model's use of a tool. The ID is never empty; Args may not be valid JSON.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"`
}

// Result answers a Call.
type Result struct {
	Call   string `json:"call"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// Image is a picture for a model that can see.
type Image struct {
	Type string `json:"type"` // image/png, image/jpeg, image/gif or image/webp
	Data []byte `json:"data"`
}

// Reasoning is thinking that the provider wants back unaltered. Only the API that wrote it reads it.
type Reasoning struct {
	API   API             `json:"api"`
	Model string          `json:"model"`
	Data  json.RawMessage `json:"data"`
}

// Answer is a finished call.
type Answer struct {
	Turn  Turn
	Model string // the configured name of the model that answered
	// Usage is the size of the call that succeeded. It is an estimate where the server gave no count.
	Usage Usage
	// Spent has an entry for each attempt that cost anything, in order, whether it failed or not.
	Spent []Spent
	// Bypassed says why the first choice did not answer, when its fallback did.
	Bypassed *Error
	// Cut says that the output limit ended the answer. Its calls may be incomplete and must not run.
	Cut bool
}

// Spent is what one attempt cost.
type Spent struct {
	Model string
	Usage Usage
	Cost  float64
}

// Usage counts one call's tokens. The four counts do not overlap.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`
}

// Prompt is the size of the request.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total is the size of the request and the answer together.
func (u Usage) Total() int64 { return u.Prompt() + u.Output }

// Fault sorts failures by what the caller should do next.
type Fault string

// The faults.
const (
	Passing  Fault = "passing"  // the network, a rate limit, an overload: try again later
	Account  Fault = "account"  // a wrong key, no credit, an unknown model: a person must mend it
	Overflow Fault = "overflow" // the request does not fit the window: fold and try again
	Invalid  Fault = "invalid"  // the provider finds this very request malformed: repeating it cannot help
	Refused  Fault = "refused"  // the provider declines what the request says: leave those words out
)

// OfRequest reports whether the fault lies in what was sent, so that another request may well succeed.
func (f Fault) OfRequest() bool { return f == Overflow || f == Invalid || f == Refused }

// Error is a failed call. Its message never holds the key.
type Error struct {
	Fault   Fault
	Message string        // what happened and, for Account, what to do
	Wait    time.Duration // how long to leave the model alone, when known
	// Silent says that the model used up the request's patience. It may only be slow, as a local
	// one is, so a caller that has told its person should try again with more.
	Silent bool
	// Needs names an environment variable that would mend the fault, when one is known to.
	Needs string
}

func (e *Error) Error() string { return e.Message }

// FaultOf is the fault of a failed call, or "" for any other error and for none.
func FaultOf(err error) Fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fault
	}
	return ""
}
