package feishu

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
)

// inThread is the Route of a message in a thread, which is answered there.
const inThread = "thread"

func (a *app) storeMessage(ctx context.Context, m message) error {
	me, err := a.me(ctx)
	if err != nil || m.sender == me || m.sender == a.id || m.Type == "system" || m.ID == "" {
		return err
	}
	if m.ChatType == "p2p" {
		a.places.Put(m.Chat, core.Place{Key: m.Chat, Direct: true, Private: true})
		err = a.Remember(ctx, "direct", m.Chat)
	}
	if m.Thread != "" && err == nil {
		err = a.Remember(ctx, "threads", m.Thread)
	}
	if err != nil {
		return err
	}
	e, err := a.event(ctx, m)
	if err != nil {
		return err
	}
	if e.Key, err = a.firstID(ctx, m); err != nil {
		return err
	}
	if err := a.fetchEarlier(ctx, &e, m); err != nil {
		return err
	}
	return a.Accept(ctx, e)
}

// firstID is the ID under which a message first came. Feishu sometimes delivers one again under a new
// ID, but with the same time to the millisecond, which words that were really sent twice never have.
func (a *app) firstID(ctx context.Context, m message) (string, error) {
	if m.Created == "" {
		return m.ID, nil
	}
	sum := sha256.Sum256(chatkit.JSON([]string{m.Chat, m.sender, m.Created, m.Parent, m.Type, m.Content}).Data)
	key := fmt.Sprintf("first/%x", sum[:12])
	a.firstMu.Lock()
	defer a.firstMu.Unlock()
	first, err := a.Inlet.Load(ctx, key)
	if err != nil || first != "" {
		return first, err
	}
	return m.ID, a.Inlet.Save(ctx, key, m.ID)
}

// fetchEarlier stores what was never heard of the thread before a message, or else the one that it
// answers. It also learns whether that one is the agent's, which makes a reply a mention.
func (a *app) fetchEarlier(ctx context.Context, e *core.Event, m message) error {
	start := cmp.Or(e.Thread, e.ReplyTo)
	if start == "" {
		return nil
	}
	named := e.Mention
	parent := sync.OnceValues(func() (item, error) { return a.lookUp(ctx, e.ReplyTo) })
	if e.ReplyTo != "" && !named {
		answered, err := parent()
		if err != nil {
			return err
		}
		e.Mention = answered.Sender.ID == a.id
	}
	if e.Thread == "" {
		return a.BackfillParent(ctx, e, func(ctx context.Context) (core.Event, error) {
			answered, err := parent()
			if err != nil || answered.ID == "" || answered.Deleted {
				return core.Event{}, cmp.Or(err, errors.New("it was recalled, or Feishu does not show it to the app"))
			}
			return a.earlierEvent(ctx, answered, m)
		})
	}
	// An app may be sent only the messages that name it, so a known start does not mean a known thread.
	knowsStart, err := a.Knows(ctx, *e, start)
	if err != nil || (knowsStart && !named) {
		return err
	}
	return a.Backfill(ctx, e, func(ctx context.Context) ([]chatkit.Earlier, error) { return a.thread(ctx, m) })
}

// thread lists the messages of a thread that came before one.
func (a *app) thread(ctx context.Context, m message) (earlier []chatkit.Earlier, _ error) {
	query := url.Values{"container_id_type": {"thread"}, "container_id": {m.Thread}, "sort_type": {"ByCreateTimeAsc"}}
	items, listErr := list[item](ctx, a, "history", "/im/v1/messages", query)
	var rootErr error
	if !slices.ContainsFunc(items, func(it item) bool { return it.ID == m.Root }) {
		var root item
		root, rootErr = a.lookUp(ctx, m.Root)
		items = slices.Insert(items, 0, root)
	}
	for _, it := range items {
		wanted := it.ID != "" && it.ID != m.ID && !it.Deleted && it.MsgType != "system"
		if wanted && !timeOf(it.Created).After(timeOf(m.Created)) {
			event := func(ctx context.Context) (core.Event, error) { return a.earlierEvent(ctx, it, m) }
			earlier = append(earlier, chatkit.Earlier{ID: it.ID, Event: event})
		}
	}
	return earlier, cmp.Or(listErr, rootErr)
}

func (a *app) earlierEvent(ctx context.Context, it item, later message) (core.Event, error) {
	m := it.asMessage()
	m.Chat = later.Chat
	e, err := a.event(ctx, m)
	if later.Thread != "" {
		e.Thread = later.Root
		e.Route = inThread
	}
	return e, err
}

func (a *app) event(ctx context.Context, m message) (core.Event, error) {
	me, err := a.me(ctx)
	if err != nil {
		return core.Event{}, err
	}
	e := core.Event{
		Kind:    core.Message,
		Message: m.ID,
		ReplyTo: m.Parent,
		Time:    timeOf(m.Created),
		Author:  a.author(ctx, m),
	}
	e.Author.Self = m.sender == me || m.sender == a.id
	if m.Thread != "" {
		e.Thread = m.Root
		e.Route = inThread
	}
	if e.Place, err = a.place(ctx, m.Chat); err != nil {
		return e, err
	}
	if m.Type == bundle {
		err = a.unbundle(ctx, &e, m.ID)
	} else {
		written := a.fill(ctx, &e, m, m.ID)
		e.Mention = slices.ContainsFunc(m.Mentions, func(who mention) bool {
			return (who.ID.OpenID == me || who.ID.OpenID == a.id) && markup.Names(written, who.Key)
		})
	}
	m.Tell(&e)
	if m.forwarded() {
		chatkit.Forwarded(&e, "")
		e.Mention = false
	}
	return e, err
}

func (a *app) author(ctx context.Context, m message) core.Account {
	if m.byBot {
		return core.Account{ID: m.sender, Name: m.sender, Bot: true}
	}
	return a.account(ctx, m.sender)
}

// fill gives an event a message's text and files, and returns the text with its mentions as keys.
// holder is the message under whose ID Feishu hands out the files.
func (a *app) fill(ctx context.Context, e *core.Event, m message, holder string) string {
	c := readContent(m.Type, m.Content)
	// The longest keys first, or @_user_1 would take the start of @_user_10.
	slices.SortFunc(m.Mentions, func(x, y mention) int { return len(y.Key) - len(x.Key) })
	var names []string
	for _, who := range m.Mentions {
		if who.Key != "" {
			names = append(names, who.Key, "@"+who.Name)
		}
	}
	e.Text = strings.NewReplacer(append(names, "@_all", "@all")...).Replace(c.text)
	for _, f := range c.files {
		f.Fetch = func(ctx context.Context) ([]byte, error) { return a.download(ctx, holder, f) }
		a.Attach(ctx, e, f.Attachment)
	}
	if c.text == "" && c.files == nil {
		chatkit.Unreadable(e, m.Type)
	}
	return c.text
}

func (a *app) download(ctx context.Context, holder string, f resource) ([]byte, error) {
	auth, err := a.auth(ctx)
	if err != nil {
		return nil, err
	}
	path := "/open-apis/im/v1/messages/" + url.PathEscape(holder) + "/resources/" + url.PathEscape(f.key)
	resp, err := a.Download(ctx, a.api+path+"?type="+f.kind, auth)
	return resp.Body, err
}

// bundle is the type of several messages that are forwarded as one. Its content is only a title.
const bundle = "merge_forward"

// forwarded reports a message that its sender only passed on. No person can write a card, so one from
// a person is an app's. Feishu gives no sign that a single text was forwarded.
func (m message) forwarded() bool {
	passedOn := m.Type == bundle || m.Type == "forwarded" || strings.HasPrefix(m.Type, "share_")
	return passedOn || m.Bundle != "" || (m.Type == "interactive" && !m.byBot)
}

// unbundle gives an event the messages inside a bundle, each after its author's name.
func (a *app) unbundle(ctx context.Context, e *core.Event, id string) error {
	items, err := a.lookUpAll(ctx, id)
	if err != nil {
		return err
	}
	for _, it := range items {
		if it.ID == id || it.MsgType == bundle { // what a bundle inside it holds is listed too
			continue
		}
		m := it.asMessage()
		one := core.Event{Files: e.Files}
		a.fill(ctx, &one, m, id)
		e.Files = one.Files
		e.Text = chatkit.Join("\n", e.Text,
			a.author(ctx, m).Name+": "+cmp.Or(chatkit.Join("\n", one.Text, one.Detail), "[a file]"))
	}
	if e.Text == "" {
		chatkit.Unreadable(e, bundle)
	}
	return nil
}
