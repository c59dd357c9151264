package api

import "superagent/internal/machine"

// Secrets are the credentials that jobs may use, without their values.
type Secrets struct {
	Secrets []machine.Secret `json:"secrets"`
}

var secretRoutes = []Route{
	Define("GET /v1/secrets", "List the secrets' names and hosts.", func(r *Request, _ None) (Secrets, error) {
		out := Secrets{Secrets: []machine.Secret{}}
		for _, s := range r.Secrets.List() {
			out.Secrets = append(out.Secrets, machine.Secret{Name: s.Name, Hosts: s.Hosts})
		}
		return out, nil
	}),
	Define("POST /v1/secrets", "Store a secret, encrypted.", func(r *Request, s machine.Secret) (None, error) {
		if err := r.NeedsOwner("store secrets"); err != nil {
			return None{}, err
		}
		return None{}, r.Secrets.Store(s)
	}),
	Define("DELETE /v1/secrets/{name}", "Remove a stored secret.", func(r *Request, _ None) (None, error) {
		if err := r.NeedsOwner("remove secrets"); err != nil {
			return None{}, err
		}
		return None{}, r.Secrets.Delete(r.PathValue("name"))
	}),
}
