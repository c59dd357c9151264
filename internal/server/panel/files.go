package panel

import (
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

func filesPage(_ *api.Request, h *command.Reader) (page, error) {
	return page{Name: "files", Title: "Files", Section: "/files", Body: filesHTML(h.Files())}, nil
}

func findFiles(h *command.Reader, ids []core.AttachmentID) (all []core.Attachment) {
	for _, id := range ids {
		if a, err := command.Find[core.Attachment](h, id.Ref()); err == nil {
			all = append(all, a)
		}
	}
	return all
}
