package x

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
	"superagent/internal/retry"
)

// posts is the key of the one public place.
const posts = "posts"

type user struct{ ID, Name, Username string }

type words struct {
	Text     string
	Entities struct {
		URLs []struct {
			URL      string
			Expanded string `json:"expanded_url"`
		}
	}
}

// post is a post or a direct message. X's guides and its specification differ in some names.
type post struct {
	chatkit.Damage
	words
	ID           string
	Created      time.Time                   `json:"created_at"`
	Author       string                      `json:"author_id"`
	Sender       string                      `json:"sender_id"`
	Conversation string                      `json:"dm_conversation_id"`
	RepliedUser  string                      `json:"in_reply_to_user_id"`
	NoteTweet    *words                      `json:"note_tweet"`
	NotePost     *words                      `json:"note_post"`
	TweetEdits   []string                    `json:"edit_history_tweet_ids"`
	PostEdits    []string                    `json:"edit_history_post_ids"`
	Tweets       []struct{ Type, ID string } `json:"referenced_tweets"`
	Posts        []struct{ Type, ID string } `json:"referenced_posts"`
	Attachments  struct {
		Keys  []string `json:"media_keys"`
		Polls []string `json:"poll_ids"`
	}
}

// readable is the whole text, with its links as they were written.
func (p post) readable() string {
	w := cmp.Or(p.NoteTweet, p.NotePost, &p.words)
	var links []string
	for _, u := range w.Entities.URLs {
		links = append(links, u.URL, cmp.Or(u.Expanded, u.URL))
	}
	return strings.NewReplacer(links...).Replace(html.UnescapeString(w.Text))
}

func (p post) parent() string { return p.pointsTo("replied_to") }

// pointsTo is the ID of the post that this one refers to in a way. A direct message names no way.
func (p post) pointsTo(way string) string {
	for _, ref := range slices.Concat(p.Tweets, p.Posts) {
		if cmp.Or(ref.Type, "quoted") == way {
			return ref.ID
		}
	}
	return ""
}

// timeline is a stretch of posts, oldest first, with the people, pictures, polls and posts that they point to.
type timeline struct {
	posts    []post
	users    map[string]user
	pictures map[string]string
	polls    map[string]poll
	others   map[string]post
}

type poll struct {
	ID      string
	Options []struct{ Label string }
}

// read returns what is newer than an ID. With none given, it reads one page.
func (a *account) read(ctx context.Context, what, path string, query url.Values, after string) (timeline, error) {
	t := timeline{users: map[string]user{}, pictures: map[string]string{}, polls: map[string]poll{},
		others: map[string]post{}}
	for {
		var page struct {
			Data     []json.RawMessage
			Includes struct {
				Users         []user
				Polls         []poll
				Tweets, Posts []json.RawMessage
				Media         []struct {
					URL string
					Key string `json:"media_key"`
				}
			}
			Meta struct {
				Next string `json:"next_token"`
			}
		}
		read := func() error { return a.call(ctx, "reading "+what, path+"?"+query.Encode(), chatkit.Body{}, &page) }
		if err := chatkit.Patiently(ctx, read); err != nil {
			return t, err
		}
		for _, u := range page.Includes.Users {
			t.users[u.ID] = u
		}
		for _, m := range page.Includes.Media {
			t.pictures[m.Key] = m.URL
		}
		for _, p := range page.Includes.Polls {
			t.polls[p.ID] = p
		}
		for _, p := range chatkit.Each[post](a.Link, slices.Concat(page.Includes.Tweets, page.Includes.Posts)) {
			t.others[p.ID] = p
		}
		done := page.Meta.Next == "" || after == ""
		for _, p := range chatkit.Each[post](a.Link, page.Data) {
			if number(p.ID) > number(after) {
				t.posts = append(t.posts, p)
			} else {
				done = true
			}
		}
		if done {
			slices.SortFunc(t.posts, func(p, q post) int { return cmp.Compare(number(p.ID), number(q.ID)) })
			return t, nil
		}
		query.Set("pagination_token", page.Meta.Next)
	}
}

func (a *account) readPosts(ctx context.Context, me user, which, after string) (timeline, error) {
	query := url.Values{"max_results": {"20"}, "expansions": {"author_id,attachments.media_keys"}, "media.fields": {"url"},
		"tweet.fields": {"created_at,in_reply_to_user_id,referenced_tweets,note_tweet,entities"}}
	if which == "mentions" {
		query.Set("expansions", query.Get("expansions")+",attachments.poll_ids,referenced_tweets.id,"+
			"referenced_tweets.id.author_id,referenced_tweets.id.attachments.media_keys")
	}
	if number(after) > 0 {
		query.Set("since_id", after)
	}
	return a.read(ctx, "the account's "+which, "/2/users/"+me.ID+"/"+which, query, after)
}

func (a *account) readDirect(ctx context.Context, after string) (timeline, error) {
	return a.read(
		ctx,
		"direct messages",
		"/2/dm_events",
		url.Values{
			"max_results": {"20"},
			"event_types": {"MessageCreate"},
			"expansions": {
				"sender_id,attachments.media_keys",
			},
			"media.fields":    {"url"},
			"dm_event.fields": {"created_at,dm_conversation_id,entities"},
		},
		after,
	)
}

// Run implements channel.Channel.
func (a *account) Run(ctx context.Context) error {
	me, err := a.me(ctx)
	mentions := func(after string) (timeline, error) { return a.readPosts(ctx, me, "mentions", after) }
	direct := func(after string) (timeline, error) { return a.readDirect(ctx, after) }
	for first := true; err == nil; first = false {
		if err := a.poll(ctx, me, "mentions", mentions); err != nil {
			return err
		}
		if a.direct { // a missing scope for these must not stop the mentions
			a.Report("direct", a.poll(ctx, me, "direct", direct))
		}
		if first {
			a.Connected()
		}
		err = retry.Sleep(ctx, a.every)
	}
	return err
}

// poll stores what is past a cursor. The first time, it only sets the cursor.
func (a *account) poll(ctx context.Context, me user, cursor string, read func(after string) (timeline, error)) error {
	after, err := a.Inlet.Load(ctx, cursor)
	if err != nil {
		return err
	}
	t, err := read(after)
	if err != nil {
		return err
	}
	newest := cmp.Or(after, "0")
	for _, p := range t.posts {
		newest = p.ID
		if after != "" && cmp.Or(p.Author, p.Sender) != me.ID {
			if err := a.store(ctx, me, t, p); err != nil {
				return err
			}
		}
	}
	if newest == after {
		return nil
	}
	return a.Inlet.Save(ctx, cursor, newest)
}

var errNotShown = errors.New("the post that it answers was deleted, or is not shown to this account")

func (a *account) store(ctx context.Context, me user, t timeline, p post) error {
	e := a.event(ctx, me, t, p)
	if e.ReplyTo != "" {
		err := a.BackfillParent(ctx, &e, func(ctx context.Context) (core.Event, error) {
			parent, shown := t.others[e.ReplyTo]
			if !shown {
				return core.Event{}, errNotShown
			}
			earlier := a.event(ctx, me, t, parent)
			earlier.Message = parent.ID // even if it is an edit, this is the ID that the reply names
			return earlier, nil
		})
		if err != nil {
			return err
		}
	}
	return a.Accept(ctx, e)
}

func (a *account) event(ctx context.Context, me user, t timeline, p post) core.Event {
	from := cmp.Or(p.Author, p.Sender)
	e := core.Event{Key: p.ID, Kind: core.Message, Message: p.ID, ReplyTo: p.parent(), Time: p.Created, Text: p.readable(),
		Author: core.Account{ID: from, Name: cmp.Or(t.users[from].Name, from), Self: from == me.ID}}
	e.Mention = p.RepliedUser == me.ID || markup.Names(e.Text, "@"+me.Username)
	if p.Conversation != "" { // that of two people is named by both their IDs
		e.Place = core.Place{Key: p.Conversation, Direct: strings.Contains(p.Conversation, "-"), Private: true}
	} else {
		e.Place = core.Place{Key: posts, Name: "X", Public: true}
		e.URL = "https://x.com/i/status/" + p.ID
	}
	if versions := slices.Concat(p.TweetEdits, p.PostEdits); len(versions) > 1 && versions[0] != p.ID {
		e.Kind = core.Edit
		e.Message = versions[0]
		e.Route = p.ID // only the newest version can be answered
	}
	for _, id := range p.Attachments.Polls {
		e.Text += "\nPoll:"
		for _, option := range t.polls[id].Options {
			e.Text += "\n" + chatkit.ListItem("-", option.Label)
		}
	}
	for _, key := range p.Attachments.Keys {
		address := t.pictures[key]
		if address == "" {
			chatkit.Note(&e, "It has a video or an animation, which cannot be read.")
			continue
		}
		fetch := func(ctx context.Context) ([]byte, error) { return a.download(ctx, address) }
		a.Attach(ctx, &e, chatkit.Attachment{Name: path.Base(address), Fetch: fetch})
	}
	if quoted, shown := t.others[p.pointsTo("quoted")]; shown {
		chatkit.Quote(&e, chatkit.Blockquote(quoted.readable()))
	}
	p.Tell(&e)
	if chatkit.Empty(e) {
		chatkit.Unreadable(&e, "")
	}
	return e
}

func (a *account) download(ctx context.Context, address string) (_ []byte, err error) {
	auth := ""
	if chatkit.Within(address, a.api, "x.com", "twitter.com") { // a picture in a direct message
		if auth, err = a.auth(ctx, ""); err != nil {
			return nil, err
		}
	} else if !chatkit.Within(address, a.api, "twimg.com") {
		return nil, channel.Never(errors.New("it is not stored at X"))
	}
	resp, err := a.Download(ctx, address, auth)
	return resp.Body, err
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}
