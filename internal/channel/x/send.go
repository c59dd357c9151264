package x

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
)

const address = `https?://[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/[\w~#%&+=?@/.-]*)?`

var (
	// X makes a link of a bare domain too, and so of a name such as main.rs.
	links = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + address + `|[a-z0-9-]+(?:\.[a-z]{2,})+`) },
	)
	handles  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(address + `|[@＠]`) })
	unstable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:@\w+ )+|https?://|\s+`) })
)

// render gives plain text in which no handle notifies its owner: X forbids automated mentions.
func render(markdown string) string {
	return handles().ReplaceAllStringFunc(markup.Dialect{}.Render(markdown), func(s string) string {
		if strings.HasPrefix(s, "http") {
			return s
		}
		return s + "\u200b"
	})
}

// weight is a text's length by X's rules, erring high: a link is 23 at least, and an emoji made of
// several characters counts for each of them.
func weight(s string) int {
	n := 0
	for _, r := range s {
		n++
		if r > 0x10FF && (r < 0x2000 || r > 0x200D) && (r < 0x2010 || r > 0x201F) && (r < 0x2032 || r > 0x2037) {
			n++
		}
	}
	for _, link := range links().FindAllString(s, -1) {
		if strings.Contains(link, "://") {
			n += 23 - len(link)
		} else {
			n += max(23-len(link), 0)
		}
	}
	return n
}

// Split implements channel.Channel.
func (a *account) Split(markdown string) []string {
	return markup.Split(markdown, 280, func(part string) int { return weight(render(part)) })
}

// Send implements channel.Channel. Every part replies to the person's post, not to the part before:
// X's self-serve plans allow replies only to those who mentioned the account.
func (a *account) Send(ctx context.Context, m channel.Message) (string, error) {
	m.To.ReplyTo = cmp.Or(m.To.Route, m.To.ReplyTo)
	return a.InPieces(ctx, m, func(p chatkit.Piece) (string, error) {
		if earlier, err := a.Attempt(ctx, p); err != nil {
			return "", err
		} else if !earlier.IsZero() {
			if id, err := a.find(ctx, m, p, earlier); err != nil {
				return "", chatkit.Before(true, err)
			} else if id != "" {
				return id, nil
			}
		}
		path := "/2/tweets"
		fields := chatkit.Object{}
		category := "dm_image"
		switch m.To.Place {
		case posts:
			category = "tweet_image"
			if m.To.ReplyTo != "" {
				fields["reply"] = chatkit.Object{"in_reply_to_tweet_id": m.To.ReplyTo}
			}
		case "":
			path = "/2/dm_conversations/with/" + url.PathEscape(m.To.Account) + "/messages"
		default:
			path = "/2/dm_conversations/" + url.PathEscape(m.To.Place) + "/messages"
		}
		if p.File == nil {
			fields["text"] = render(m.Text)
		} else if id, err := a.upload(ctx, p, category); err != nil {
			return "", chatkit.Before(false, err)
		} else if m.To.Place == posts {
			fields["media"] = chatkit.Object{"media_ids": []string{id}}
		} else {
			fields["attachments"] = []chatkit.Object{{"media_id": id}}
		}
		var sent struct {
			Data struct {
				ID    string
				Event string `json:"dm_event_id"`
			}
		}
		err := a.call(ctx, "a message", path, chatkit.JSON(fields), &sent)
		if p.Again && strings.Contains(chatkit.RefusalIn(err).Reason, "duplicate") {
			return "", chatkit.Before(true, err)
		}
		return cmp.Or(sent.Data.ID, sent.Data.Event), err
	})
}

func (a *account) upload(ctx context.Context, p chatkit.Piece, category string) (string, error) {
	if !strings.HasPrefix(chatkit.MediaType(*p.File), "image/") {
		return "", channel.Never(errors.New("only pictures can be sent on X; send a link to the file instead"))
	}
	var stored struct{ Data struct{ ID string } }
	err := a.call(ctx, "an upload", "/2/media/upload",
		chatkit.Upload(url.Values{"media_category": {category}}, "media", *p.File), &stored)
	return stored.Data.ID, err
}

// epoch is the millisecond from which the top bits of an ID count.
const epoch = 1288834974657

// find looks for an earlier attempt among what the account has written since. Texts are compared
// without what X changes: the handles it puts before a reply, and the form of links.
func (a *account) find(ctx context.Context, m channel.Message, p chatkit.Piece, attempted time.Time) (string, error) {
	if attempted.Unix() == 0 {
		return "", channel.Never(errors.New("too much has been sent since"))
	}
	me, err := a.me(ctx)
	if err != nil {
		return "", err
	}
	var t timeline
	if after := strconv.FormatInt((attempted.Add(-time.Minute).UnixMilli()-epoch)<<22, 10); m.To.Place == posts {
		t, err = a.readPosts(ctx, me, "tweets", after)
	} else {
		t, err = a.readDirect(ctx, after)
	}
	want := unstable().ReplaceAllString(render(m.Text), "")
	for _, old := range t.posts {
		here := old.parent() == m.To.ReplyTo
		if m.To.Place != posts {
			here = old.Sender == me.ID &&
				(old.Conversation == m.To.Place || m.To.Place == "" && strings.Contains("-"+old.Conversation+"-", "-"+m.To.Account+"-"))
		}
		if here &&
			(p.File != nil && len(old.Attachments.Keys) > 0 || p.File == nil && unstable().ReplaceAllString(old.readable(), "") == want) {
			return old.ID, nil
		}
	}
	return "", err
}
