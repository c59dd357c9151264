package panel

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

// This file makes an action apply once, and only to what the person saw. The script sends a key with each form,
// and the same key again for as long as it has had no answer. It also sends the form's data-seen, as the field seen.

// form is what a POST route does. It is no handler, so submit is the only way to run one, and none can go without
// its key. Either inside or outside is set.
type form struct {
	inside  change
	outside action
	// committed follows the transaction of inside.
	committed func(*api.Request)
}

// change is a form's work inside a transaction.
type change func(*api.Request, *command.Member) (outcome, error)

// action is a form's work with no transaction open.
type action func(*api.Request) (outcome, error)

// writing is a form that adds something, or whose subject never changes.
func writing(do change) form { return form{inside: do} }

// reaching is a form that calls a model, a service or a machine.
func reaching(do action) form { return form{outside: do} }

// then adds what must wait for the commit.
func (f form) then(committed func(*api.Request)) form {
	f.committed = committed
	return f
}

// standing is how the subject of a form stands now.
type standing struct {
	Version string
	// Now tells it to someone who saw another version.
	Now string
}

// subject finds what a form is about.
type subject func(*api.Request, *command.Reader) (standing, error)

// version stands for some facts: all those on which a person's decision may rest.
func version(facts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", facts)))
}

// stale refuses a form that was about another version.
type stale struct{ standing }

func (s *stale) Error() string { return "too late, so nothing was done: " + s.Now }
func (s *stale) Unwrap() error { return command.ErrTooLate }

// about is a form that is carried out only if its subject is still as the person saw it.
func about(find subject, do change) form {
	return writing(func(r *api.Request, h *command.Member) (outcome, error) {
		before, err := find(r, h.Reader)
		if err != nil {
			return outcome{}, err
		}
		if field(r, "seen") != before.Version {
			return outcome{}, &stale{before}
		}
		out, err := do(r, h)
		after, _ := find(r, h.Reader) // the action may have removed it
		out.Seen = after.Version
		return out, err
	})
}

// submit carries out a form, unless it has come before under the same key.
func (f form) submit(r *api.Request) (out outcome, err error) {
	key, err := formKey(r.Request)
	if err != nil {
		return out, err
	}
	keep := func(first outcome, err error) (string, error) {
		if err != nil {
			return "", err
		}
		out = first
		kept, err := json.Marshal(repeatOf(first))
		return string(kept), err
	}
	var earlier string
	if f.outside != nil {
		earlier, err = command.OnceOutside(r.Context(), r.DB, key, func(ctx context.Context) (string, error) {
			lasting := *r
			lasting.Request = r.WithContext(ctx)
			return keep(f.outside(&lasting))
		})
	} else {
		err = r.Writing(func(h *command.Member) (err error) {
			earlier, err = h.Once(key, func() (string, error) { return keep(f.inside(r, h)) })
			return err
		})
	}
	switch {
	case err != nil:
	case earlier != "":
		err = json.Unmarshal([]byte(earlier), &out)
	case f.committed != nil:
		f.committed(r)
	}
	return out, err
}

// repeatOf is the answer to the same form when it comes again. HTML is not kept, since it holds a secret or words
// that may be forgotten. Other HTML takes its place, or the script would clear what the person has typed.
func repeatOf(first outcome) outcome {
	if first.HTML != "" {
		return outcome{HTML: `<p class="meta">That had already arrived, and was done once. ` +
			`Its answer is not kept, so press again if you want a new one.</p>`}
	}
	return outcome{Said: "That had already arrived, and was done once.", To: first.To, Seen: first.Seen}
}

// formKey is the same for two requests only if they are the same form, with the same key and content. The script's
// key is random, so it needs no person's name beside it, and a form may change that name.
func formKey(r *http.Request) (string, error) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return "", core.Invalidf("this page is from an earlier version; copy what you wrote, and reload it")
	}
	fields := maps.Clone(r.PostForm)
	fields.Del("seen") // the first request may itself have changed it
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %s", key, r.URL.Path, fields.Encode())
	if r.MultipartForm != nil {
		for _, file := range r.MultipartForm.File["files"] {
			fmt.Fprintf(sum, " %q %d", file.Filename, file.Size)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
