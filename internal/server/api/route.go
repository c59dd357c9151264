package api

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"superagent/internal/core"
	"superagent/internal/server/command"
)

// MaxBody leaves room for 25 MB of attachments once they are in base64.
const MaxBody = 35 << 20

// MaxHook is the largest webhook that any service sends.
const MaxHook = 25 << 20

// Route is one route, with the types that describe it.
type Route struct {
	Pattern string // "GET /v1/objects/{id}"
	Summary string
	// In is the query of a GET and the body of any other method. Both are nil for a raw route.
	In, Out reflect.Type
	// Query names the parameters that a route other than a typed GET needs.
	Query []string

	serve func(http.ResponseWriter, *Request) error
	// streams says that it reads a body of any size, piece by piece.
	streams bool
}

// admit serves a request once there is room for its body.
func (r Route) admit(w http.ResponseWriter, request *Request) error {
	if !r.streams {
		done, err := request.Members.Admit(w, request.Request)
		if err != nil {
			return err
		}
		defer done()
	}
	return r.serve(w, request)
}

// None is an empty query, body or answer.
type None struct{}

// Raw makes a route that reads its own body and writes its own answer, unless it returns an error.
func Raw(pattern, summary string, serve func(http.ResponseWriter, *Request) error) Route {
	return Route{Pattern: pattern, Summary: summary, serve: serve}
}

// Needs names the parameters that a raw route reads from its query.
func (r Route) Needs(names ...string) Route {
	r.Query = names
	return r
}

// streaming lifts the limit on a raw route's body.
func (r Route) streaming() Route {
	r.streams = true
	return r
}

// Define makes a route that speaks JSON.
func Define[In, Out any](pattern, summary string, fn func(*Request, In) (Out, error)) Route {
	return Route{
		Pattern: pattern,
		Summary: summary,
		In:      reflect.TypeFor[In](),
		Out:     reflect.TypeFor[Out](),
		serve: func(w http.ResponseWriter, r *Request) error {
			var in In
			var err error
			if strings.HasPrefix(pattern, http.MethodGet) {
				err = FromValues(r.URL.Query(), &in)
			} else {
				err = fromBody(r.Request, &in)
			}
			if err != nil {
				return core.AsInvalid(err)
			}
			out, err := fn(r, in)
			if err != nil {
				return err
			}
			return Answer(w, http.StatusOK, out)
		},
	}
}

// Query makes a route that does all its work on one snapshot.
func Query[In, Out any](pattern, summary string, fn func(*Request, *command.Reader, In) (Out, error)) Route {
	return Define(pattern, summary, func(r *Request, in In) (out Out, err error) {
		err = r.Reading(func(h *command.Reader) (err error) { out, err = fn(r, h, in); return err })
		return out, err
	})
}

// Action makes a route that does all its work in one transaction.
func Action[In, Out any](pattern, summary string, fn func(*Request, *command.Member, In) (Out, error)) Route {
	return Define(pattern, summary, func(r *Request, in In) (out Out, err error) {
		err = r.Writing(func(h *command.Member) (err error) { out, err = fn(r, h, in); return err })
		return out, err
	})
}

func fromBody(r *http.Request, into any) error {
	body := make([]byte, r.ContentLength) // which is exact, once the request has been admitted
	if _, err := io.ReadFull(r.Body, body); err != nil || len(body) == 0 {
		return err
	}
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return core.Invalidf("in the body, %q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return fmt.Errorf("the body is not valid: %w", err)
	}
	return nil
}

// FromValues fills a struct's fields, by their JSON names, from a query or a form.
func FromValues(values url.Values, into any) error {
	v := reflect.ValueOf(into).Elem()
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		s, field := values.Get(name), v.FieldByIndex(f.Index)
		if name == "" || s == "" {
			continue
		}
		var err error
		if parser, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
			err = parser.UnmarshalText([]byte(s))
		} else if field.Kind() == reflect.String {
			field.SetString(s)
		} else if field.Kind() == reflect.Bool {
			var b bool
			b, err = strconv.ParseBool(s)
			field.SetBool(b)
		} else if n, wrong := strconv.ParseUint(s, 10, 63); wrong != nil {
			err = core.Invalidf("it must be a whole number, not %.40q", s)
		} else {
			field.SetInt(int64(n))
		}
		if err != nil {
			return fmt.Errorf("the parameter %s: %w", name, err)
		}
	}
	return nil
}

// list makes an empty list [] rather than null.
func list[T any](all []T) []T {
	if all == nil {
		return []T{}
	}
	return all
}

func onObject(pattern, summary string, do func(*command.Member, core.Ref) error) Route {
	return Action(pattern, summary,
		func(r *Request, h *command.Member, _ None) (None, error) { return None{}, do(h, r.ID()) })
}
