package memory

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"superagent/internal/config"
	"superagent/internal/memory/index"
	"superagent/internal/model"
	"superagent/internal/store"
	"superagent/internal/text"
)

const (
	embedBatch = 32
	// embeddedBytes of a text fit the smallest common models.
	embeddedBytes = 1500
	// queryPatience is how long a search waits for its vector before it goes by words alone.
	queryPatience = 3 * time.Second
)

// Embeddings keeps a vector for each document while an embeddings endpoint is configured.
type Embeddings struct {
	DB     *store.DB
	Config *config.Live
	Log    *slog.Logger
	Embed  func(ctx context.Context, spec model.Spec, texts []string) ([][]float32, error)
}

// Run is the handler of wake.Embed. It starts afresh when the model has changed.
func (m *Embeddings) Run(ctx context.Context, _ int64) (time.Time, error) {
	for spec := m.Config.Load().Embeddings; spec != nil; spec = m.Config.Load().Embeddings {
		var documents []store.Document
		var texts []string
		var changed bool
		err := m.DB.ReadFiles(ctx, func(snap *store.Snapshot) error {
			texts = nil
			changed = snap.State(store.EmbeddingModel) != spec.Name
			documents = snap.Unembedded(embedBatch)
			for _, d := range documents {
				o, _ := Load(snap, d.Ref)
				texts = append(texts, text.Head(entry(snap, o).Text, embeddedBytes))
			}
			return nil
		})
		if err != nil || (!changed && len(documents) == 0) {
			return time.Time{}, err
		}
		var vectors [][]float32
		if !changed {
			if vectors, err = m.embed(ctx, *spec, texts); err != nil {
				return time.Time{}, err
			}
		}
		if err := m.DB.Write(ctx, func(tx *store.Tx) error {
			if changed {
				tx.DropVectors()
				tx.SetState(store.EmbeddingModel, spec.Name)
			}
			for i, vector := range vectors {
				tx.SetVector(documents[i], index.Pack(vector))
			}
			return nil
		}); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, nil
}

// embed gives no vector to a text that the endpoint refuses, so that it holds up no other.
func (m *Embeddings) embed(ctx context.Context, spec model.Spec, texts []string) ([][]float32, error) {
	vectors, err := m.Embed(ctx, spec, texts)
	if !model.FaultOf(err).OfRequest() {
		return vectors, err
	}
	if len(texts) == 1 {
		_, err = m.Embed(ctx, spec, []string{"hello"}) // or does it refuse everything?
		return [][]float32{nil}, err
	}
	first, err := m.embed(ctx, spec, texts[:len(texts)/2])
	if err != nil {
		return nil, err
	}
	second, err := m.embed(ctx, spec, texts[len(texts)/2:])
	return append(first, second...), err
}

// Fetch gets a query's vector, or nil when there is none to be had. It uses the network.
func (m *Embeddings) Fetch(ctx context.Context, query string) []float32 {
	spec := m.Config.Load().Embeddings
	if spec == nil || strings.TrimSpace(query) == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	vectors, err := m.Embed(ctx, *spec, []string{text.Head(text.Valid(query), embeddedBytes)})
	if err != nil {
		m.Log.Warn("searching by words alone", "error", err)
		return nil
	}
	return vectors[0]
}
