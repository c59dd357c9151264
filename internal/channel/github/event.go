package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/channel/forgekit"
	"superagent/internal/core"
	"superagent/internal/text"
)

// The prefixes of message IDs, as in GitHub's own links. An issue's description has its bare number.
const (
	commentPrefix = "issuecomment-"
	linePrefix    = "discussion_r"
	reviewPrefix  = "pullrequestreview-"
)

// news is what a delivery or a poll found. Notes record what has been told, which lets a later poll
// see what has changed.
type news struct {
	events []core.Event
	notes  [][2]string
	// changes are those of the events, by their keys, that a webhook and a poll cannot give the same key.
	changes map[string]change
	polled  bool
}

func (n *news) note(key, value string) { n.notes = append(n.notes, [2]string{key, value}) }

// dated adds to a note the time of the state that it describes. A listing may be older than that,
// when a webhook has overtaken it.
func dated(value string, at time.Time) string { return fmt.Sprint(value, "@", at.Unix()) }

func undated(note string) (value string, at time.Time) {
	value, digits, _ := strings.Cut(note, "@")
	seconds, _ := strconv.ParseInt(digits, 10, 64)
	return value, time.Unix(seconds, 0)
}

func (n *news) add(e core.Event) { n.events = append(n.events, e) }

// tell stores news, after what came before it in any thread that is new to the agent.
func (c *Channel) tell(ctx context.Context, r repo, n news) error {
	if err := c.introduce(ctx, r, &n); err != nil {
		return err
	}
	c.vouch(ctx, n)
	return c.store(ctx, n)
}

// vouch marks the authors who are members by their write access.
func (c *Channel) vouch(ctx context.Context, n news) {
	for i := range n.events {
		if e := &n.events[i]; c.writers && forgekit.ByPerson(*e) {
			e.Author.Vouched, e.Author.Unchecked = c.canWrite(ctx, e.Place.Key, e.Author.ID)
		}
	}
}

// store keeps the events before the notes: a crash in between repeats events, and keys absorb that.
func (c *Channel) store(ctx context.Context, n news) error {
	if len(n.changes) > 0 {
		c.changing.Lock()
		defer c.changing.Unlock()
		if err := c.dropTold(ctx, &n); err != nil {
			return err
		}
	}
	if len(n.events) > 0 {
		if _, err := c.env.Inlet.Accept(ctx, n.events...); err != nil {
			return err
		}
	}
	for _, note := range n.notes {
		if err := c.env.Inlet.Save(ctx, note[0], note[1]); err != nil {
			return err
		}
	}
	return nil
}

// repo builds one repository's events. Its methods do no I/O.
type repo struct {
	name, login string
	info        *gh.Repository
}

// thread is an issue or a pull request.
type thread struct {
	repo
	number     int
	title, url string
}

func (r repo) issue(i *gh.Issue) thread {
	return thread{r, i.GetNumber(), i.GetTitle(), i.GetHTMLURL()}
}

func (r repo) pull(p *gh.PullRequest) thread {
	return thread{r, p.GetNumber(), p.GetTitle(), p.GetHTMLURL()}
}

func (r repo) place() core.Place {
	return core.Place{Key: r.name, Name: r.name, Public: !r.info.GetPrivate()}
}

func (r repo) account(u *gh.User) core.Account {
	login := u.GetLogin()
	return core.Account{ID: cmp.Or(login, "ghost"), Name: cmp.Or(login, "someone"), Bot: u.GetType() == "Bot",
		Self: strings.EqualFold(login, r.login), Unproven: login == ""}
}

func (t thread) ref() string { return t.name + "#" + strconv.Itoa(t.number) }

func (t thread) event(kind core.EventKind, key string, by *gh.User, at time.Time, said string) core.Event {
	e := core.Event{Key: t.ref() + "/" + key, Kind: kind, Place: t.place(), Thread: strconv.Itoa(t.number),
		Author: t.account(by), Time: at, Subject: t.title, Text: said, URL: t.url, Aliases: []string{t.ref()}}
	if t.url != "" {
		e.Aliases = []string{t.url, t.ref()}
	}
	return e
}

// post is something that a person wrote and may edit.
type post struct {
	core.Event
	updated time.Time
}

func (t thread) post(
	kind core.EventKind,
	id string,
	by *gh.User,
	created, updated gh.Timestamp,
	body, url string,
) post {
	e := t.event(kind, id, by, created.Time, body)
	if e.Author.Self {
		e.Text = forgekit.Unmarked(body)
	}
	e.Message = id
	e.URL = url
	e.Mention = forgekit.Mentions(body, t.login)
	return post{e, updated.Time}
}

func (r repo) issueOpened(i *gh.Issue) post {
	p := r.issue(i).
		post(core.Opened, strconv.Itoa(i.GetNumber()), i.GetUser(), i.GetCreatedAt(), i.GetUpdatedAt(), i.GetBody(), i.GetHTMLURL())
	p.Detail = "issue"
	return p
}

func (r repo) pullOpened(pr *gh.PullRequest) post {
	p := r.pull(pr).
		post(core.Opened, strconv.Itoa(pr.GetNumber()), pr.GetUser(), pr.GetCreatedAt(), pr.GetUpdatedAt(), pr.GetBody(), pr.GetHTMLURL())
	p.Detail = fmt.Sprintf("pull request from %s at %s into %s",
		cmp.Or(pr.GetHead().GetLabel(), pr.GetHead().GetRef()), pr.GetHead().GetSHA(), pr.GetBase().GetRef())
	if pr.GetDraft() {
		p.Detail = "draft " + p.Detail
	}
	return p
}

func (t thread) comment(c *gh.IssueComment) post {
	return t.post(core.Message, fmt.Sprint(commentPrefix, c.GetID()), c.GetUser(), c.GetCreatedAt(), c.GetUpdatedAt(),
		c.GetBody(), c.GetHTMLURL())
}

func (t thread) lineComment(c *gh.PullRequestComment) post {
	p := t.post(core.Message, fmt.Sprint(linePrefix, c.GetID()), c.GetUser(), c.GetCreatedAt(), c.GetUpdatedAt(),
		c.GetBody(), c.GetHTMLURL())
	p.Route = fmt.Sprint(linePrefix, cmp.Or(c.GetInReplyTo(), c.GetID())) // GitHub takes replies to the first comment only
	if c.GetInReplyTo() != 0 {
		p.ReplyTo = p.Route
	}
	if id := c.GetPullRequestReviewID(); id != 0 {
		p.Group = fmt.Sprint(reviewPrefix, id)
	}
	p.Detail = c.GetPath()
	if line := cmp.Or(c.GetLine(), c.GetOriginalLine()); line != 0 {
		p.Detail += ":" + strconv.Itoa(line)
	}
	p.Detail += "\n" + text.Tail(c.GetDiffHunk(), 4000) // the hunk ends at the line in question
	return p
}

// review reports false for a draft, and for the empty review that GitHub wraps around a lone line comment.
func (t thread) review(r *gh.PullRequestReview) (post, bool) {
	state := strings.ToLower(r.GetState())
	p := t.post(core.Review, fmt.Sprint(reviewPrefix, r.GetID()), r.GetUser(), r.GetSubmittedAt(), r.GetSubmittedAt(),
		r.GetBody(), r.GetHTMLURL())
	p.Group = p.Message
	p.Detail = strings.ReplaceAll(state, "_", " ") + " at " + r.GetCommitID()
	return p, state != "pending" && (state != "commented" || r.GetBody() != "")
}

func (p post) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Text)))[:16] }

func (p post) noteKey() string { return "text/" + p.Key }

func (p post) noteValue() string {
	return dated(p.digest()+" "+strconv.FormatBool(p.Mention), p.updated)
}

func (n *news) created(p post) {
	n.add(p.Event)
	n.note(p.noteKey(), p.noteValue())
}

// edited tells an edit. Maintainers can edit anyone's words, so the text counts as its author's only
// if the author is known to be the editor.
func (n *news) edited(p post, editor core.Account, mentionedBefore bool) {
	e := p.Event
	e.Key = fmt.Sprintf("%s/edit/%d/%s", p.Key, p.updated.Unix(), p.digest())
	e.Kind = core.Edit
	e.Time = p.updated
	e.Mention = p.Mention && !mentionedBefore
	e.Author.Unproven = editor.ID != p.Author.ID
	n.add(e)
	n.note(p.noteKey(), p.noteValue())
}

func (n *news) deleted(p post) {
	e := p.Event
	e.Key = p.Key + "/deleted"
	e.Kind = core.Deletion
	e.Time = time.Time{}
	e.Text = ""
	e.Detail = ""
	e.Mention = false
	n.add(e)
	n.note(p.noteKey(), "")
}

func (t thread) closedKey() string { return "closed/" + t.ref() }
func (t thread) headKey() string   { return "head/" + t.ref() }

func (n *news) closed(t thread, by *gh.User, at time.Time, merged bool) {
	said := forgekit.WasClosed
	if merged {
		said = forgekit.WasMerged
	}
	e := t.event(core.Closed, fmt.Sprint("closed/", at.Unix()), by, at, said)
	e.Trusted = e.Author.Self // or our own merge would count as a guest's visit
	e.Author.Self = false     // it ends the task too, so it must not be dropped as an echo
	n.add(e)
	n.note(t.closedKey(), dated("closed", at))
}

func (n *news) reopened(t thread, by *gh.User, at time.Time) {
	n.add(t.event(core.Updated, fmt.Sprint("reopened/", at.Unix()), by, at, forgekit.Reopened))
	n.note(t.closedKey(), "")
}

func (n *news) pushed(r repo, pr *gh.PullRequest, by *gh.User, before string) {
	after := pr.GetHead().GetSHA()
	said := "New commits; the head is now " + after + "."
	e := r.pull(pr).event(core.Updated, "push/"+before+".."+after, by, pr.GetUpdatedAt().Time, said)
	e.Trusted = r.owns(pr.GetHead().GetRepo()) // whoever it was has write access
	n.add(e)
}

// head notes which pull request a commit belongs to, which CI results from forks do not say.
func (n *news) head(r repo, pr *gh.PullRequest) {
	n.note(r.pull(pr).headKey(), dated(pr.GetHead().GetSHA(), pr.GetUpdatedAt().Time))
	n.note(r.commitKey(pr.GetHead().GetSHA(), r.owns(pr.GetHead().GetRepo())), strconv.Itoa(pr.GetNumber()))
}

// Forks have keys of their own, so that a stranger who proposes our commit cannot draw its results away.
func (r repo) commitKey(sha string, own bool) string {
	return fmt.Sprintf("commit/%s/%s/%t", r.name, sha, own)
}

func (r repo) owns(other *gh.Repository) bool {
	return other.GetID() != 0 && other.GetID() == r.info.GetID()
}
