// Package setup knows what to ask a person in order to connect a model or a service, and how to try the answers.
// The Wizard asks in a terminal and makes a first configuration, and the panel adds to one through Installation.
// Both keep credentials out of the configuration.
package setup

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"superagent/internal/config"
	"superagent/internal/model"
)

//go:embed config.yaml
var template string

// Wizard is one conversation.
type Wizard struct {
	In  *bufio.Reader
	Out io.Writer
	// Hidden, if set, reads a line without showing it.
	Hidden func() (string, error)
	Getenv func(string) string
	Kinds  config.Kinds
	// TryCoder has the one coding agent of a configuration answer a prompt. Without it, none is offered.
	TryCoder func(ctx context.Context, c *config.Config, getenv func(string) string) error
	// Used says that a server has already run here, with no configuration.
	Used bool

	keys  map[string]string // accepted so far
	needs string            // the variable that the last trial of a model asked for
	err   error             // once set, every answer is ""
}

// Run gives the text of a configuration, and the variables that it names.
func (w *Wizard) Run(ctx context.Context) (text string, keys map[string]string, err error) {
	w.keys = map[string]string{}
	if w.Used {
		fmt.Fprintln(w.Out, "So far you have been Owner here. Owner's chat, notes and tasks stay yours under the name that you give.")
	}
	owner := w.ask("Your name", "Owner")
	for strings.Contains(owner, ":") {
		owner = w.ask("Your name, with no colon in it", "Owner")
	}
	var models, channels, repos string
	for w.err == nil && models == "" {
		provider := w.choose("Model provider", providers(), "")
		models = w.until(ctx, func(keys map[string]string) string { return w.models(provider, keys) }, modelsHead)
	}
	head := "people: [{name: " + strconv.Quote(owner) + "}]\nchannels:\n"
	offered := map[string]Service{}
	for _, s := range Services(w.Kinds) {
		if s.IsChannel() {
			offered[s.Name] = s
		}
	}
	fmt.Fprintln(w.Out, "Add the chat in which you want to talk to it. Your own mail is `mailbox`, and your own calendar `caldav`.")
	for left := slices.Sorted(maps.Keys(offered)); ; {
		kind := w.choose("Add a channel", append(slices.Clone(left), PlainGit, "none"), "none")
		if kind == "none" || w.err != nil {
			break
		}
		if kind == PlainGit {
			repos += w.until(ctx, func(keys map[string]string) string { return w.repository(repos, keys) }, "repos:\n")
			continue
		}
		entry := w.until(ctx, func(keys map[string]string) string { return w.channel(offered[kind], owner, keys) }, head)
		if entry != "" {
			channels += entry
			left = slices.DeleteFunc(left, func(k string) bool { return k == kind })
		}
	}
	if repos != "" {
		repos = "# Repositories that are on no forge; see docs/git.md.\nrepos:\n" + repos
	}
	if w.err != nil {
		return "", nil, w.err
	}
	// The rest can be left out, so answers that end here are complete.
	more := w.timezone()
	quiet := w.quietHours()
	more += w.speech(ctx) + w.search(ctx) + w.coders(ctx)
	return fmt.Sprintf(template, models, strconv.Quote(owner), quiet, more, channels) + repos, w.keys, nil
}

// until asks for one part of the configuration until it works, or the person keeps it or gives it up.
func (w *Wizard) until(ctx context.Context, part func(keys map[string]string) string, head string) string {
	for w.err == nil {
		keys := map[string]string{}
		entry := part(keys)
		getenv := func(name string) string { return cmp.Or(keys[name], w.Getenv(name)) }
		if w.err != nil {
			break
		}
		c, err := config.Parse("your answers", strings.NewReader(head+entry), w.Kinds, getenv)
		choices, well := []string{"retry", "skip"}, ""
		if err == nil {
			fmt.Fprintln(w.Out, "Trying it...")
			choices = append(choices, "keep")
			well, err = w.try(ctx, c, getenv)
			if head == modelsHead {
				entry = writeModels(c.Models) // with the windows that the trial found
			}
		}
		choice := "keep"
		if err != nil {
			fmt.Fprintf(w.Out, "That does not work: %v\n", err)
			choice = w.choose("What now", choices, "retry")
		} else {
			fmt.Fprintln(w.Out, well)
		}
		if choice == "keep" {
			maps.Copy(w.keys, keys)
			return entry
		} else if choice == "skip" {
			break
		}
	}
	return ""
}

const modelsHead = "models:\n"

func (w *Wizard) try(ctx context.Context, c *config.Config, getenv func(string) string) (string, error) {
	if len(c.Coders) > 0 {
		return works, w.TryCoder(ctx, c, getenv)
	}
	words, err := try(ctx, c, getenv)
	w.needs = ""
	if failure, ok := errors.AsType[*model.Error](err); ok {
		w.needs = failure.Needs
	}
	return words, err
}

func (w *Wizard) read(prompt string, line func() (string, error)) string {
	if w.err != nil {
		return ""
	}
	fmt.Fprint(w.Out, prompt+": ")
	answer, err := line()
	if err != nil && answer == "" {
		w.err = fmt.Errorf("no answer came, so nothing was written: %w", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(answer, "\uFEFF"))
}

func (w *Wizard) line() (string, error) { return w.In.ReadString('\n') }

func (w *Wizard) ask(question, usual string) string {
	if usual != "" {
		question += " [" + usual + "]"
	}
	return cmp.Or(w.read(question, w.line), usual)
}

func (w *Wizard) choose(question string, choices []string, usual string) string {
	for {
		answer := strings.ToLower(w.ask(question+" ("+strings.Join(choices, ", ")+")", usual))
		if w.err != nil || slices.Contains(choices, answer) {
			return answer
		}
		fmt.Fprintln(w.Out, "Write one of those words.")
	}
}

// known is the value of a variable that has been given already, or is set.
func (w *Wizard) known(variable string) string { return cmp.Or(w.keys[variable], w.Getenv(variable)) }

// secret asks for a variable's value, and reports whether it has one.
func (w *Wizard) secret(what, variable string, keys map[string]string) bool {
	line, have := w.line, w.known(variable)
	if w.Hidden != nil {
		line = w.Hidden
	}
	if have != "" {
		what += " [the one in " + variable + "]"
	}
	if value := cmp.Or(w.read(what, line), have); value != "" {
		keys[variable] = value
	}
	return keys[variable] != ""
}

// Confirm asks a question after the configuration has been written. No answer means no.
func (w *Wizard) Confirm(question string) bool {
	return w.choose(question, []string{"yes", "no"}, "yes") == "yes" && w.err == nil
}
