package api

import (
	"cmp"
	"fmt"
	"net/http"

	"superagent/internal/channel"
	"superagent/internal/core"
)

var importRoutes = []Route{
	Raw("POST /v1/import", "Store an .eml or mbox file, of any size, as the history of the channel named by ?channel=.",
		importFile).Needs("channel").streaming(),
}

// Imports larger than smallImport take turns, since each holds a whole mail in memory.
const smallImport = 256 << 10

func importFile(w http.ResponseWriter, r *Request) error {
	name := r.URL.Query().Get("channel")
	if name == "" {
		return core.Invalidf("name the mail channel, as in /v1/import?channel=mail")
	}
	ch, err := r.Channels.Get(name)
	importer, ok := ch.(channel.Importer)
	if !ok {
		return cmp.Or(core.AsInvalid(err), core.Invalidf("the channel %s takes no imports; one of kind email does", name))
	}
	configured, _ := r.Config.Load().Channel(name)
	if configured.Traits.Owner != r.Person {
		if err := r.NeedsOwner("import into a mailbox that is not their own"); err != nil {
			return err
		}
	}
	if r.ContentLength < 0 || r.ContentLength > smallImport {
		r.importing.Lock()
		defer r.importing.Unlock()
	}
	done, err := importer.Import(r.Context(), r.Body, r.Person)
	err = core.AsInvalid(err) // a fault of the database keeps its own status
	if err != nil && len(done.IDs) > 0 {
		return fmt.Errorf("after %d mails: %w; importing the file again stores only the rest", len(done.IDs), err)
	} else if err != nil {
		return err
	}
	return Answer(w, http.StatusOK, done)
}
