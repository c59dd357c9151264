package panel

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed assets
var assets embed.FS

// assetVersion goes in each asset's address, so that browsers may keep it until an upgrade.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(assets, "assets/*")
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		sum.Write(content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
})

func asset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("name"))
}
