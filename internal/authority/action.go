package authority

import "superagent/internal/core"

// Actor is the session that wants to act.
type Actor struct {
	Viewer
	// Read is what it has read: for a task, since it began or was last cleared.
	Read core.Exposure
	// Grants are its task's, with the standing ones that apply.
	Grants []core.Grant
	// Person is on whose behalf: a task's mandate, or the author of the trigger in hand.
	Person string
	// Alone says that the agent serves one person, who has no one to keep things from.
	Alone bool
	// Ended says that the task is over.
	Ended bool
}

func (a Actor) exposed() bool { return a.Read.Origins.Has(core.FromGuest) }
func (a Actor) outside() bool { return a.Read.Origins.Has(core.FromOutside) }

// keepsSecrets reports whether it has read words that some member may not.
func (a Actor) keepsSecrets() bool { return a.Read.Private && !a.Alone }

// Verb is a kind of action.
type Verb int

// The verbs. The zero value is none and is refused, so a tool cannot forget to say what it does.
const (
	_            Verb = iota
	Think             // touches only the session's own state, sandbox and audience
	Look              // reads Object, or follows it
	Speak             // puts words where Object's audience reads them
	Steer             // puts words in the task labelled Object
	Start             // starts work
	Cancel            // ends the task or schedule labelled Object
	Run               // runs on a machine
	Remind            // has text sent to Object's audience later
	Delegate          // has the agent act later on this session's words
	Reach             // has an effect on a service outside, such as a calendar or another agent
	Use               // gives a job the secret or host that Power names
	Open              // opens a web address on the host that Power names
	Type              // gives words of its own to a page on the host that Power names
	CallTool          // calls the MCP tool that Power names, which may write
	CheckOut          // reads the repository that Power names
	Push              // pushes to Branch of that repository
	Irreversible      // a merge, a push to the default branch
	WriteIn           // writes in the repository that Power names, in a thread that the task does not follow
	Configure         // changes a policy, prompt or rule
)

// Action is one thing that a tool is about to do. A call may need several.
type Action struct {
	Verb   Verb
	Object core.Label

	// Blind says that the session starts a conversation, so it need not see what is said there.
	Blind bool
	// GuestsRead says that guests read what is written. Excepted says that an owner's standing exception covers the place.
	GuestsRead, Excepted bool
	// Supervised says that the service or the place allows nothing unapproved, whoever asked.
	Supervised bool
	// Mine says that the object is this session's own work, or its own person's task or reminder.
	Mine bool
	// Invited says that a member's words, or a policy in auto mode, stand behind it.
	Invited bool
	// Home says that it happens where the work was asked for, or on the work's own pull request.
	Home bool
	// Power is what the action takes a grant for. For Speak it is the repository that holds the thread, if any.
	Power core.Power
	// Shown says that an address stood in something that the task was shown, and Listed that its host is on the allow list.
	Shown, Listed bool
	// Branch is what a push goes to. ChangesCI says that the commit touches CI's own files.
	Branch    string
	ChangesCI bool
	// Machine is the owner of a personal machine. Shared says that they opened it to all members.
	Machine string
	Shared  bool
}
