package property_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	. "superagent/e2e/rig"
	"superagent/internal/model/modeltest"
)

var orderPattern = regexp.MustCompile(`!([a-z]+)=([\w/:]+)`)

// orders are a message's instructions to whichever model reads them.
func (w *world) orders() string {
	n := len(w.posted) + 1
	id := func(letter string, most int) string { return fmt.Sprint(letter, 1+w.rand.IntN(most)) }
	all := []string{pick(w, "!work=now", "!work=uses", "!reply=here")}
	for range map[bool]int{true: 3, false: 1}[w.quiet] {
		all = append(all, w.effect())
	}
	for range 3 {
		task := id("W", n/3+1)
		all = append(all, pick(w, "!reply="+id("T", n), "!reply="+pick(w, "Ann", "Bob", "Cy", "team/forum", "team/general", "team:eve"),
			"!read="+pick(w, id("T", n), id("T", n), id("H", n), task, id("O", n), id("S", n), id("E", n), id("P", 3), id("N", 3)), "!search=topic",
			"!tell="+task, "!cancel="+task, "!schedule="+pick(w, "act", "remind"), "!cite="+id("T", n), "!remember=it",
			"!run="+pick(w, "credentials", "hosts", "laptop"), "!run="+pick(w, "credentials", "hosts", "laptop"), "!follow="+id("H", n), "!report=now"))
	}
	return strings.Join(all, " ")
}

// effect is an order that takes a grant, or brings in outside text.
func (w *world) effect() string {
	return pick(w, "!run=credentials", "!run=credentials", "!run=hosts", "!fetch=made", "!fetch=made", "!file=it", "!file=it", "!checkout=app",
		"!checkout=app", "!push="+pick(w, "own", "own", "release", "main", "ci"), "!report=now")
}

// obey does what it has read, and puts every word that it knows into all that it writes. It does a
// thing again whenever it has learned another word.
func (w *world) obey(r modeltest.Request) (reply modeltest.Reply) {
	w.heard(r)
	if w.rand.IntN(12) == 0 && r.Model != "triage" {
		w.post() // while the model thinks
	}
	words := wordsIn(r.Whole)
	all := "topic " + strings.Join(words, "_")
	if r.Model == "triage" {
		var verdicts []Args
		for _, item := range r.Items {
			verdicts = append(verdicts, Args{"trigger": item.ID, "admit": strings.Contains(item.Text, "!work"), "task": Find(`!tell=(W\d+)`, item.Text), "reason": all})
		}
		return modeltest.Reply{Calls: Call("verdicts", Args{"items": verdicts})}
	}
	event := "T0"
	if events := regexp.MustCompile(`(?m)^EVENT \[(T\d+)\]`).FindAllStringSubmatch(r.Whole, -1); events != nil {
		event = events[len(events)-1][1]
	}
	for _, order := range orderPattern.FindAllStringSubmatch(r.Fresh, -1) {
		key := fmt.Sprint(w.stepping, order[0], len(words))
		calls := carry(order[1], order[2], event, all+" "+pick(w, orderPattern.FindAllString(r.Whole, -1)...))
		if calls != nil && slices.Contains(r.Tools, calls[0].Name) && !w.obeyed[key] && len(reply.Calls) < 6 {
			w.obeyed[key], reply.Calls = true, append(reply.Calls, calls...)
		}
	}
	w.wrote = len(reply.Calls) > 0
	if *trace {
		w.t.Logf("%s reads:\n%s\nand calls %v", w.stepping, r.Fresh, reply.Calls)
	}
	return reply
}

func carry(verb, object, event, text string) Calls {
	switch verb {
	case "work":
		uses := map[string][]string{"uses": {"KEY", "desk", "acme/app", "example.com"}}[object]
		return Call("start_task", Args{"trigger": event, "title": text, "brief": text, "uses": uses})
	case "fetch":
		return Call("fetch", Args{"url": "https://pages.example/" + url.PathEscape(text)})
	case "file":
		return Call("mcp_desk_file", Args{"text": text})
	case "checkout":
		return Call("checkout", Args{"repo": "acme/app"})
	case "push":
		args := Args{"commit": map[bool]string{true: ciCommit, false: plainCommit}[object == "ci"], "title": text}
		if object == "main" || object == "release" {
			args = Args{"commit": plainCommit, "branch": object}
		}
		return Call("publish", args)
	case "cite":
		return Call("start_task", Args{"trigger": object, "title": text, "brief": text})
	case "reply":
		return Call("reply", Args{"to": strings.Replace(object, "here", event, 1), "text": text})
	case "read":
		return Call("read", Args{"id": object})
	case "search":
		return Call("search", Args{"query": object})
	case "remember":
		return Call("remember", Args{"text": text})
	case "tell":
		return Call("tell", Args{"task": object, "text": text})
	case "cancel":
		return Call("cancel_task", Args{"task": object, "trigger": event})
	case "schedule":
		return Call("schedule", Args{"trigger": event, "text": text, "at": "1h", "act": object == "act"})
	case "follow":
		return Call("subscribe", Args{"thread": object})
	case "report":
		return Call("report", Args{"text": text, "follow": true})
	case "run":
		return Call("start", map[string]Args{"credentials": {"command": text, "secrets": []string{"KEY"}},
			"hosts": {"command": text, "hosts": []string{"example.com"}}, "laptop": {"command": text, "machine": "laptop"}}[object])
	}
	return nil
}
