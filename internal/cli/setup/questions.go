package setup

import (
	"fmt"
	"strconv"
	"strings"
)

func (w *Wizard) channel(s Service, owner string, keys map[string]string) string {
	if s.Caution != "" {
		fmt.Fprintln(w.Out, s.Caution)
	}
	answers := map[string]string{}
	for _, q := range s.Questions {
		switch {
		case q.Variable != "":
			w.secret(q.Words, q.Variable, keys)
			answers[q.Key] = q.Variable
		case q.Usual != nil:
			answers[q.Key] = w.ask(q.Words, q.Usual(answers))
		default:
			answers[q.Key] = w.ask(q.Words, "")
		}
	}
	return s.channelEntry(owner, answers).block(2)
}

// repository asks for a plain git repository. before are the entries so far, whose names and variables are taken.
func (w *Wizard) repository(before string, keys map[string]string) string {
	answers := map[string]string{}
	for answers[askRepoURL.Key] == "" && w.err == nil {
		answers[askRepoURL.Key] = w.ask(askRepoURL.Words, "")
	}
	answers[askRepoName.Key] = w.ask(askRepoName.Words, repoName(answers))
	for strings.Contains(before, "  "+strconv.Quote(repoName(answers))+":") && w.err == nil {
		answers[askRepoName.Key] = w.ask("Another name", "")
	}
	variable := askRepoToken.Variable
	if n := strings.Count(before, "token_env"); n > 0 {
		variable = fmt.Sprint(variable, "_", n+1)
	}
	if w.secret(askRepoToken.Words, variable, keys) {
		answers[askRepoToken.Key] = variable
	}
	return repoEntry(answers).block(2)
}
