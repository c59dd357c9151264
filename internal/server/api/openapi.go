package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"superagent/internal/core"
)

// Description is an OpenAPI 3.1 document.
type Description struct {
	OpenAPI    string                          `json:"openapi"`
	Info       json.RawMessage                 `json:"info"`
	Security   json.RawMessage                 `json:"security"`
	Components json.RawMessage                 `json:"components"`
	Paths      map[string]map[string]Operation `json:"paths"`
}

// Operation is one route in a Description.
type Operation struct {
	ID          string          `json:"operationId"`
	Summary     string          `json:"summary"`
	Parameters  []Parameter     `json:"parameters,omitempty"`
	RequestBody *Body           `json:"requestBody,omitempty"`
	Responses   map[string]Body `json:"responses"`
}

// Parameter is a part of a path or a query.
type Parameter struct {
	Name     string             `json:"name"`
	In       string             `json:"in"`
	Required bool               `json:"required,omitempty"`
	Schema   *jsonschema.Schema `json:"schema"`
}

// Body is a request's or an answer's content, by media type.
type Body struct {
	Description string           `json:"description"`
	Content     map[string]Media `json:"content"`
}

// Media is content of one type.
type Media struct {
	Schema *jsonschema.Schema `json:"schema,omitempty"`
}

// Describe makes the OpenAPI description from the routes themselves, so that the two cannot part.
func Describe() (d Description, err error) {
	d = Description{
		OpenAPI:    "3.1.0",
		Paths:      map[string]map[string]Operation{},
		Info:       json.RawMessage(`{"title": "Superagent", "version": "1"}`),
		Security:   json.RawMessage(`[{"token": []}]`),
		Components: json.RawMessage(`{"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}`),
	}
	for _, route := range Routes() {
		method, path, _ := strings.Cut(strings.ReplaceAll(route.Pattern, "...}", "}"), " ")
		if d.Paths[path] == nil {
			d.Paths[path] = map[string]Operation{}
		}
		if d.Paths[path][strings.ToLower(method)], err = operation(route, method, path); err != nil {
			return d, fmt.Errorf("describing %s: %w", route.Pattern, err)
		}
	}
	return d, nil
}

func operation(route Route, method, path string) (op Operation, err error) {
	body := func(description string, t reflect.Type, answer bool) Body {
		if t == nil {
			return Body{route.Summary, map[string]Media{"*/*": {}}}
		}
		schema, wrong := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: encodedTypes()})
		loosen(schema, answer)
		if wrong != nil {
			err = wrong
		}
		return Body{description, map[string]Media{"application/json": {schema}}}
	}
	op = Operation{
		ID:      strings.ToLower(method) + strings.NewReplacer("/v1", "", "/", "_", "{", "", "}", "").Replace(path),
		Summary: route.Summary,
		Responses: map[string]Body{
			"200":     body("It worked.", route.Out, true),
			"default": body("What is wrong.", reflect.TypeFor[Error](), true),
		},
	}
	for _, m := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, Parameter{m[1], "path", true, &jsonschema.Schema{Type: "string"}})
	}
	for _, name := range route.Query {
		op.Parameters = append(op.Parameters, Parameter{name, "query", true, &jsonschema.Schema{Type: "string"}})
	}
	switch in := body("The request.", route.In, false); {
	case err != nil || route.In == reflect.TypeFor[None]():
	case method != http.MethodGet:
		op.RequestBody = &in
	case route.In != nil:
		query := in.Content["application/json"].Schema
		for _, name := range query.PropertyOrder {
			op.Parameters = append(op.Parameters, Parameter{name, "query", false, query.Properties[name]})
		}
	}
	return op, err
}

// encodedTypes are those that JSON holds in another form than Go does.
func encodedTypes() map[reflect.Type]*jsonschema.Schema {
	all := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[[]byte](): {Types: []string{"null", "string"}, ContentEncoding: "base64"},
	}
	all[reflect.TypeFor[core.Origins]()] = &jsonschema.Schema{Type: "boolean"}
	for _, id := range []any{core.TriggerID(0), core.ThreadID(0), core.TaskID(0), core.JobID(0), core.AttachmentID(0), core.OutgoingID(0),
		core.NoteID(0), core.ApprovalID(0), core.ScheduleID(0), core.SessionID(0), core.EpochID(0), core.EntryID(0)} {
		all[reflect.TypeOf(id)] = &jsonschema.Schema{Type: "string"}
	}
	return all
}

// loosen allows fields beyond those named, as the server does. In a request the server itself says
// which it misses, since that often depends on the others.
func loosen(s *jsonschema.Schema, answer bool) {
	if s == nil {
		return
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	if !answer {
		s.Required = nil
	}
	loosen(s.Items, answer)
	for _, property := range s.Properties {
		loosen(property, answer)
	}
}
