package panel

import (
	"slices"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

type transcript struct {
	Turns   []store.Turn
	Hidden  int // earlier turns of this epoch
	Epoch   core.EpochID
	Earlier []core.Epoch
}

func transcriptOf(h *command.Reader, session core.SessionID, epoch core.EpochID, limit int) transcript {
	turns := h.Snap.Turns(epoch, 0)
	hidden := max(len(turns)-limit, 0)
	return transcript{
		turns[hidden:],
		hidden,
		epoch,
		slices.DeleteFunc(h.Snap.Epochs(session, 20), func(e core.Epoch) bool { return e.ID >= epoch }),
	}
}
