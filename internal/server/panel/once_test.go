package panel

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/server/inflight"
	"superagent/internal/state/secret"
	"superagent/internal/state/secret/vault"
	"superagent/internal/store"
	"superagent/internal/store/storetest"
)

// barePanel has an owner, and nothing with which a form could be carried out.
func barePanel(t *testing.T, db *store.DB) (p *Panel, cookie string) {
	data, noEnv := datadir.Data(t.TempDir()), func(string) string { return "" }
	c, err := config.Load("", config.Kinds{}, noEnv)
	if err != nil {
		t.Fatal(err)
	}
	live := config.NewLive(c)
	secrets, err := secret.Open(vault.Folder(data), live, noEnv)
	if err != nil {
		t.Fatal(err)
	}
	storetest.Write(t, db, func(tx *store.Tx) {
		tx.SavePerson(core.Person{Name: "Priya", Role: core.Owner, Source: core.Added})
		cookie = tx.NewToken(store.Cookie, "Priya", time.Hour)
	})
	return &Panel{Server: &api.Server{DB: db, Config: live, Log: slog.New(slog.DiscardHandler), Secrets: secrets,
		Commands: &command.Commands{Config: live}, Members: inflight.NewLane(data, api.MaxBody)}}, cookie
}

func TestNoFormRunsWithoutItsKeyOrUnderAUsedOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		p, cookie := barePanel(t, db)
		mux := http.NewServeMux()
		p.Mount(mux)
		for pattern := range p.forms() {
			path := "/do/" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(pattern, "W1")
			request := func(key string) *http.Request {
				r := httptest.NewRequest(http.MethodPost, path, nil)
				r.AddCookie(&http.Cookie{Name: cookieName(r), Value: cookie})
				r.Header.Set("X-CSRF-Token", csrfToken(r))
				r.Header.Set("Idempotency-Key", key)
				return r
			}
			answers := func(key string, status int, words string) {
				t.Helper()
				w := httptest.NewRecorder()
				mux.ServeHTTP(w, request(key))
				if w.Code != status || !strings.Contains(w.Body.String(), words) {
					t.Errorf("%s gave %d %s, want %d and %q", path, w.Code, w.Body, status, words)
				}
			}
			answers("", http.StatusBadRequest, "reload it")

			key, err := formKey(request("mine"))
			if err != nil {
				t.Fatal(err)
			}
			storetest.Write(t, db, func(tx *store.Tx) { tx.RecordForm(key, "") })
			answers("mine", http.StatusConflict, "still being carried out")
			storetest.Write(t, db, func(tx *store.Tx) { tx.RecordForm(key, `{"said": "The first answer."}`) })
			answers("mine", http.StatusOK, "The first answer.")
		}
	})
}
