package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/channel"
	"superagent/internal/channel/forgekit"
	"superagent/internal/text"
)

// draft is the body of a new comment or issue.
type draft struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body"`
}

// written is what comments and issues have in common.
type written struct {
	ID     int64
	Number int64 // of an issue
	Body   string
	User   *gh.User
}

// target is where a message is posted, where an earlier attempt would be, and how its ID starts.
type target struct{ post, list, prefix string }

func (t target) id(w written) string { return fmt.Sprint(t.prefix, cmp.Or(w.Number, w.ID)) }

func numbered(id, prefix string) (uint64, bool) {
	digits, ok := strings.CutPrefix(id, prefix)
	n, err := strconv.ParseUint(digits, 10, 63)
	return n, ok && err == nil
}

// targets lists the places for a message, best first: the line comment being answered may be gone.
func targets(to channel.Address, login string) ([]target, error) {
	if to.Thread == "" {
		return []target{{"/issues", "/issues?state=all&creator=" + url.QueryEscape(login) + "&", ""}}, nil
	}
	number, ok := numbered(to.Thread, "")
	if !ok {
		return nil, fmt.Errorf("%s is no issue or pull request, so it takes no comments; answer somewhere else", to.Thread)
	}
	comments := fmt.Sprintf("/issues/%d/comments", number)
	conversation := target{comments, comments + "?", commentPrefix}
	if first, ok := numbered(cmp.Or(to.Route, to.ReplyTo), linePrefix); ok && strings.HasPrefix(to.ReplyTo, linePrefix) {
		comments = fmt.Sprintf("/pulls/%d/comments", number)
		return []target{{fmt.Sprintf("%s/%d/replies", comments, first), comments + "?", linePrefix}, conversation}, nil
	}
	return []target{conversation}, nil
}

// Send posts a comment, answers a line comment in place, or opens an issue if there is no thread.
func (c *Channel) Send(ctx context.Context, m channel.Message) (string, error) {
	if m.To.Account != "" {
		return "", channel.Never(errors.New("GitHub has no private messages; use another channel"))
	}
	repo, err := c.listed(m.To.Place)
	if err != nil {
		return "", channel.Never(err)
	}
	places, err := targets(m.To, c.login)
	if err != nil {
		return "", channel.Never(err)
	}
	if m.Again {
		if id, err := c.earlier(ctx, repo, places, m.Key); id != "" || err != nil {
			return id, err
		}
	}
	body := draft{Body: forgekit.Compose(m.Key, m.Text, m.Files)}
	if m.To.Thread == "" {
		body.Title = text.Line(cmp.Or(m.Subject, m.Text), 200)
	}
	for _, place := range places {
		var made written
		if err = c.api.write(ctx, http.MethodPost, repo, place.post, body, &made); err == nil {
			return place.id(made), nil
		}
		if !refused(err, http.StatusNotFound) {
			break
		}
	}
	r, certain := errors.AsType[*refusal](err)
	switch {
	case !certain:
		return "", err
	case r.wait > 0, r.status == 0, r.status == http.StatusUnauthorized, strings.Contains(r.reason, "too quickly"):
		return "", channel.Later(r.wait, err)
	}
	return "", channel.Never(err)
}

// earlier finds an attempt that arrived. Anyone can copy a marker, so only our own posts count.
func (c *Channel) earlier(ctx context.Context, repo string, places []target, key string) (string, error) {
	for _, place := range places {
		posts, err := list[written](ctx, c.api, repo, place.list, nil)
		if refused(err, http.StatusNotFound, http.StatusGone, http.StatusForbidden) {
			return "", channel.Unsure(err)
		} else if err != nil {
			return "", fmt.Errorf("looking for an earlier attempt: %w", err)
		}
		for _, p := range posts {
			if strings.EqualFold(p.User.GetLogin(), c.login) && strings.HasPrefix(p.Body, forgekit.Marker(key)) {
				return place.id(p), nil
			}
		}
	}
	return "", nil
}

// Acknowledge puts the eyes reaction on a comment or a description. Reviews take none.
func (c *Channel) Acknowledge(ctx context.Context, to channel.Address) error {
	repo, err := c.listed(to.Place)
	if err != nil {
		return err
	}
	for prefix, kind := range map[string]string{commentPrefix: "issues/comments", linePrefix: "pulls/comments", "": "issues"} {
		if id, ok := numbered(cmp.Or(to.ReplyTo, to.Thread), prefix); ok {
			return c.api.write(ctx, http.MethodPost, repo, fmt.Sprintf("/%s/%d/reactions", kind, id),
				map[string]string{"content": "eyes"}, nil)
		}
	}
	return nil
}
