package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

// Exported is one line of an export.
type Exported struct {
	Kind   string       `json:"kind"`
	Object any          `json:"object"`
	Data   []byte       `json:"data,omitempty"`  // an attachment's content
	Turns  []store.Turn `json:"turns,omitempty"` // an epoch's transcript
}

var downloadRoutes = []Route{
	Raw("GET /v1/export", "Download all that the caller may see, as JSON lines.", export),
	Raw("GET /v1/backup", "Download a backup, as a gzipped tar file.", func(w http.ResponseWriter, r *Request) error {
		if err := r.NeedsOwnToken("take a backup, which holds everyone's private words"); err != nil {
			return err
		}
		out := &download{w: w, kind: "application/gzip"}
		return out.end(r, r.Backup(r.Context(), out))
	}),
	Raw("GET /metrics", "Read the metrics, in Prometheus text.", metrics),
}

// download is an answer that may fail after it has begun.
type download struct {
	w     http.ResponseWriter
	kind  string
	begun bool
}

func (d *download) Write(p []byte) (int, error) {
	d.begun = true
	d.w.Header().Set("Content-Type", d.kind)
	return d.w.Write(p)
}

// end breaks the connection after a late failure, so that nobody takes a part for the whole.
func (d *download) end(r *Request, err error) error {
	if err != nil && d.begun {
		r.Log.Warn("a download was cut short", "route", r.Pattern, "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

// export sends batches. Each has its own snapshot, and none is held while a slow reader takes it.
func export(w http.ResponseWriter, r *Request) error {
	out := &download{w: w, kind: "application/jsonl"}
	var settings []Exported
	err := r.Reading(func(h *command.Reader) error { settings = exportSettings(h); return nil })
	if err == nil {
		err = writeLines(out, settings)
	}
	for _, kind := range store.Kinds {
		if err == nil {
			err = exportKind(out, r, kind)
		}
	}
	return out.end(r, err)
}

func writeLines(out io.Writer, lines []Exported) error {
	encoder := json.NewEncoder(out)
	for _, line := range lines {
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}

// exportKind sends all objects of a kind. One that can never be read gets a line that says so, since it
// would otherwise end every export at the same place. Any other failure may pass, and ends this one.
func exportKind(out io.Writer, r *Request, kind store.ObjectKind) error {
	for after := core.Ref(""); ; {
		var batch []Exported
		var last core.Ref
		err := r.Reading(func(h *command.Reader) (err error) { batch, last, err = exportBatch(h, kind, after); return err })
		if errors.Is(err, store.ErrDamaged) && last != "" {
			r.Log.Warn("an object is left out of an export", "id", last, "error", err)
			batch, err = append(batch, Exported{Kind: "unreadable", Object: Made{last}}), nil
		}
		if err != nil || last == "" {
			return err
		}
		if err := writeLines(out, batch); err != nil {
			return err
		}
		after = last
	}
}

// exportBatch reads on from an object, and stops after a large one so that only one is in memory at a time.
// After an error, last is the object that caused it.
func exportBatch(h *command.Reader, kind store.ObjectKind, after core.Ref) (batch []Exported, last core.Ref, _ error) {
	for _, last = range h.Snap.Refs(kind, after, 200) {
		line, err := exportObject(h, kind, last)
		if err = cmp.Or(h.Snap.Err(), err); err != nil {
			return batch, last, err
		}
		if line.Kind != "" {
			batch = append(batch, line)
		}
		if line.Data != nil || line.Turns != nil {
			break
		}
	}
	return batch, last, nil
}

func exportSettings(h *command.Reader) (all []Exported) {
	for _, kind := range []core.SettingKind{core.PolicySetting, core.PromptSetting, core.RuleSetting, core.ExceptionSetting} {
		for _, s := range h.Settings.List(h.Snap, kind) {
			for _, version := range h.Settings.History(h.Snap, kind, s.Name) {
				all = append(all, Exported{Kind: "setting", Object: version})
			}
		}
	}
	return all
}

// exportObject gives a line with no kind for an object that the person may not see.
func exportObject(h *command.Reader, kind store.ObjectKind, ref core.Ref) (Exported, error) {
	o, ok := h.View.Load(ref)
	if !ok {
		return Exported{}, nil
	}
	line := Exported{Kind: kind.Noun, Object: o.Value}
	switch value := o.Value.(type) {
	case core.Attachment:
		f, err := h.Snap.File(value.ID)
		if err != nil {
			return line, fmt.Errorf("the file %s: %w", ref, err)
		}
		line.Data = f.Data
	case core.Epoch:
		line.Turns = h.Snap.Turns(value.ID, 0)
	}
	return line, nil
}
