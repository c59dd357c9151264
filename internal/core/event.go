package core

import "time"

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Message  EventKind = "message"  // a chat message, a comment, a mail
	Edit     EventKind = "edit"     // Message names the edited message; Text is the new text
	Deletion EventKind = "deletion" // Message names the deleted message
	Reaction EventKind = "reaction" // ReplyTo names the message; Text is the emoji
	Button   EventKind = "button"   // Text is the command behind the button, such as "approve P3"
	Left     EventKind = "left"     // the author can no longer read the place
	Opened   EventKind = "opened"   // a new issue or pull request
	Updated  EventKind = "updated"  // new commits, a moved meeting, another change of state
	Closed   EventKind = "closed"   // merged or closed: ends the tasks that exist for this thread
	Review   EventKind = "review"   // a review's verdict; the text may be empty
	Check    EventKind = "ci"       // a CI result
	Changes  EventKind = "diff"     // what a pull request changes at one commit; always history
	Bounce   EventKind = "bounce"   // ReplyTo names our message that was not delivered
	Invite   EventKind = "invitation"
	Upcoming EventKind = "upcoming" // a meeting starts soon
	Due      EventKind = "schedule" // one of our own schedules fired
)

// Event is what a channel hands in. Intake stores it whole as a trigger.
type Event struct {
	// Key is the same for every delivery of one event, and unique within the channel.
	Key  string
	Kind EventKind // empty means Message

	Place Place
	// Space is the one that a member chose for a private message, if any.
	Space string
	// Thread is the service's key for the conversation, unique within the place. When it is empty
	// the event joins the thread of the message it edits or replies to, or else opens its own,
	// keyed by Message.
	Thread string
	// Message is the service's ID of the message, unique within the place: what a later ReplyTo
	// names, and what Send returns for ours.
	Message string
	ReplyTo string
	// Ancestors are further messages that this one follows, nearest first (a mail's References).
	Ancestors []string
	// Root is the message that began the chain. It keys the thread while no ancestor has been seen.
	Root string
	// Route is anything else that the channel needs to answer here. It comes back in Send.
	Route string

	Author Account
	// WrittenTo are the recipients of a mail that a mailbox's own person sent.
	WrittenTo []Account
	Time      time.Time // zero means now

	Subject string // the title of the mail, issue or pull request
	Text    string // the whole text, with names in place of the service's user IDs
	NewText string // the part of Text that is neither quoted nor a signature, when that is less
	Detail  string // context that is not the author's words: a diff hunk, a branch, recipients
	Group   string // shared by the events of one review or one album
	URL     string
	// Aliases are the ways people write a link to this thread: its URL, "acme/app#412".
	Aliases []string
	Files   []File
	// Quotes says that Text, beyond NewText, holds other people's words.
	Quotes     bool
	Invitation *Invitation

	Mention bool // addressed to the agent by name, or a reply to it
	// Automatic marks auto-replies, bounces and list mail, with the reason. They are never answered.
	Automatic string
	// Trusted marks text that no stranger can have chosen, such as a CI result on our own branch.
	Trusted bool
	// Origins is set on the agent's own words, to those of the session that wrote them.
	Origins Origins
	// Hops counts the agents that a request has passed through. It is 0 for what a person wrote.
	Hops int
	// History is stored for recall and wakes nobody.
	History bool
}

// Place is one room, repository or mailbox.
type Place struct {
	Key  string `json:"key"`            // the service's stable ID
	Name string `json:"name,omitempty"` // what people call it
	// Direct is a conversation between the author and the agent alone.
	Direct bool `json:"direct,omitempty"`
	// Private can be read only by those who were let in, not by the whole team.
	Private bool `json:"private,omitempty"`
	// Public can be read by anyone. Guests says that some outsiders read a place that is not public.
	Public bool `json:"public,omitempty"`
	Guests bool `json:"guests,omitempty"`
	// Owner names the person whose own mailbox or calendar this is. Only they may see it.
	Owner string `json:"owner,omitempty"`
}

// Account is a sender, as the service knows them.
type Account struct {
	ID   string // the service's stable ID, as written after the colon in `people[].accounts`
	Name string // the display name, which proves nothing
	Bot  bool
	Self bool // the agent's own account
	// Vouched says that the service gives the account rights that stand for membership.
	Vouched bool
	// Unchecked says that the service could not be asked, so the account may still have those rights.
	Unchecked bool
	// Unproven says that the ID may be forged, so the sender is a guest whoever it names.
	Unproven bool
	// Doubt says, in words by code, which check left the account unproven.
	Doubt string
}

// File is an attachment's content, on its way in or out.
type File struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"` // the media type, when known
	Data []byte `json:"data"`
	// Text is what the file says, when the channel knows: a voice note's transcript.
	Text string `json:"-"`
	// Guest marks a file that its sender only passed on.
	Guest bool `json:"-"`
}

// MaxFile is the size of the largest attachment that is kept.
const MaxFile = 25 << 20
