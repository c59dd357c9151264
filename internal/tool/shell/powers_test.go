package shell

import (
	"testing"

	"superagent/internal/job"
	"superagent/internal/machine"
)

func TestAFailedCommandIsToldOnlyOfTheSecretForThePortThatItCalled(t *testing.T) {
	for _, c := range []struct {
		bound, script, output string
		hinted                bool
	}{
		{"127.0.0.1:8080", "curl http://127.0.0.1:8080/deploy", "", true},
		{"127.0.0.1:8080", "curl http://127.0.0.1:3000/", "", false},
		{"127.0.0.1:8080", "curl http://127.0.0.1:80801/", "", false},
		{"127.0.0.1:8080", "./deploy", "Failed to connect to 127.0.0.1 port 8080", true},
		{"127.0.0.1:8080", "./serve", "cannot listen on 127.0.0.1", false},
		{"127.0.0.1", "curl http://127.0.0.1:3000/", "", true},
		{"[::1]:8080", "curl http://[::1]:8080/", "", true},
		{"[::1]:8080", "false", "", false},
		{"api.example.com", "curl https://api.example.com/", "", true},
		{"api.example.com", "curl https://api.example.com:8443/", "", false},
		{"*.example.com", "./deploy", "refused: api.example.com:443", true},
	} {
		r := reach{secrets: []machine.Binding{{Name: "DEPLOY", Hosts: []string{c.bound}}}}
		hint := r.lacking(machine.Command{Script: c.script}, job.Outcome{Code: 1, Text: c.output}, nil)
		if (hint != "") != c.hinted {
			t.Errorf("with a secret for %s, %q printed %q and got the hint %q", c.bound, c.script, c.output, hint)
		}
	}
}
