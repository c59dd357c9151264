package command

import (
	"slices"

	"superagent/internal/core"
)

// Files lists the person's private folder.
func (h *Reader) Files() []core.Attachment { return h.visible(h.Snap.Folder(h.Person.Name)) }

// FilesOf lists those of an object's files that the person may see.
func (h *Reader) FilesOf(owner core.Ref) []core.Attachment {
	return h.visible(h.Snap.Attachments(owner))
}

func (h *Reader) visible(files []core.Attachment) []core.Attachment {
	return slices.DeleteFunc(files, func(a core.Attachment) bool { return !h.View.Sees(a.Label) })
}
