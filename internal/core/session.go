package core

import "time"

// SessionRole says which prompt, tools and model a session has.
type SessionRole string

// The roles.
const (
	RouterRole   SessionRole = "router"
	WorkerRole   SessionRole = "worker"
	TriageRole   SessionRole = "triage"
	WatchdogRole SessionRole = "watchdog"
)

// Session is the state of one transcript and its inbox between two steps.
type Session struct {
	ID SessionID `json:"id"`
	Label
	Role   SessionRole `json:"role"`
	Key    string      `json:"-"`
	Thread ThreadID    `json:"thread,omitempty"` // what an exposed side session is about
	Task   TaskID      `json:"task,omitempty"`
	Epoch  EpochID     `json:"epoch,omitempty"`
	// Version rises with each step and whenever a step under way must not commit.
	Version int64 `json:"-"`
	// Due says that the model has results to read.
	Due bool `json:"-"`
	// Results answer the calls of the last answer, and open the next request.
	Results []CallResult `json:"-"`
	Tokens  int64        `json:"tokens"` // the size of the transcript, as the provider last counted it
	Fold    bool         `json:"-"`      // the next step starts a new epoch
	// Failures counts model calls that failed in a row, and RetryAt is when to try again.
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
	// Unattended counts turns since a person's words last arrived.
	Unattended int `json:"-"`
	// Steps counts the model calls of the turn under way.
	Steps    int  `json:"-"`
	Reminded bool `json:"-"` // it was told that it stopped with nothing to wait for
	// Recent fingerprints a Worker's last steps, and Loops counts how often they have gone round in a circle.
	Recent []uint32 `json:"-"`
	Loops  int      `json:"-"`
	// Refusals counts the requests in a row that the provider has declined.
	Refusals int `json:"-"`
	// Woken is the state of the allowance that bounds how often non-members wake a Worker.
	Woken time.Time `json:"-"`
}

// CallResult is the answer to one tool call. With Job set, the job's end answers the call if it
// comes by Until, and Text answers it otherwise.
type CallResult struct {
	Call   string    `json:"call"`
	Text   string    `json:"text"`
	Failed bool      `json:"failed,omitempty"`
	Job    JobID     `json:"job,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Patient says that new input does not end the wait.
	Patient bool `json:"patient,omitempty"`
	// Wait is the time from the call to Until. Long says that the job is waited for beyond that while there is
	// nothing else to read, and Mute that this result is nothing to read unless its job fails.
	Wait time.Duration `json:"wait,omitempty"`
	Long bool          `json:"long,omitempty"`
	Mute bool          `json:"mute,omitempty"`
}

// Epoch is a stretch of a transcript with one prompt, tool set and model.
type Epoch struct {
	ID          EpochID   `json:"id"`
	Session     SessionID `json:"session"`
	Fingerprint string    `json:"-"`
	// Origins are those of all that it holds. Clearing its task does not change them.
	Origins Origins   `json:"-"`
	Created time.Time `json:"created"`
}

// TurnID numbers the turns of all transcripts. A later turn of a session has a higher one.
type TurnID int64

// ItemKind is the head under which a model sees an inbox item.
type ItemKind string

// The heads.
const (
	EventItem  ItemKind = "EVENT"
	SeenItem   ItemKind = "SEEN"
	TaskItem   ItemKind = "TASK"
	NoteItem   ItemKind = "NOTE"
	ReportItem ItemKind = "REPORT"
	JobItem    ItemKind = "JOB"
)

// ItemState is how far an inbox item has come.
type ItemState int

// The item states.
const (
	Unread  ItemState = iota
	InTurn            // read in the turn under way
	Handled           // and so deleted: the transcript has it
)

// Item is one entry of an inbox.
type Item struct {
	ID      int64
	Session SessionID
	Kind    ItemKind
	// Ref is the object that it tells of. For an unread event that moved to a side session, it is what that is to read.
	Ref Ref
	// Head is written by code and follows the ID on the first line. Body is shown indented.
	Head string
	Body string
	// Trigger is what the item is about: the event itself, or what a report answers.
	Trigger    TriggerID
	Files      []AttachmentID
	Origins    Origins // of Body
	Quiet      bool    // it wakes nobody, and is read with whatever does
	FromMember bool    // a member's words: they go first, and the turn counts as attended
	Failed     bool    // a job that went wrong
	// NeedsAnswer says that the turn may not end until this is answered.
	NeedsAnswer bool
	Reminded    bool
	State       ItemState
	Turn        TurnID // in which it was read
	Created     time.Time
}

// Usage is the cost of one model call.
type Usage struct {
	Time       time.Time
	Day        string
	Space      string
	Role       SessionRole
	Session    SessionID
	Task       TaskID
	Model      string
	Input      int64
	CacheRead  int64
	CacheWrite int64
	Output     int64
	Cost       float64
	Took       time.Duration
	Replay     bool // it judged past events again, to try a change
}

// Spend is what has been used against one budget.
type Spend struct {
	Scope  string  `json:"scope"`
	Tokens int64   `json:"tokens"`
	Money  float64 `json:"money"`
	Lifts  int     `json:"lifts"` // each lift allows the budget once more
	// Stopped says that a person has been told that it is spent.
	Stopped bool `json:"stopped"`
}
