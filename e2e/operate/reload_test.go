package operate_test

import (
	"strings"
	"testing"

	. "superagent/e2e/rig"
)

func TestAReloadNamesWhatItCannotPutInForce(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{})
	for config, want := range map[string]string{
		"timezone: Europe/Paris\n":    "Done.\n",
		"host: {max_disk_mb: 1000}\n": "Done, except for host:",
	} {
		a.Configure(Team + config)
		if said := a.Run("reload"); !strings.HasPrefix(said, want) {
			t.Errorf("after %q, reload said %q", config, said)
		}
	}
}
