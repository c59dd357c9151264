package machine

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Secret is a credential that jobs use without seeing it.
type Secret struct {
	Name  string   `json:"name"` // of the job's variable
	Value string   `json:"value"`
	Hosts []string `json:"hosts"` // where the value may be sent
}

// Binding is all that a job's machine may know of a secret.
type Binding struct {
	Name  string   `json:"name"`
	Hosts []string `json:"hosts"`
}

// Secrets returns the secrets as they are now. It is called often, from many goroutines.
type Secrets func() []Secret

// Placeholder is what a job finds in a secret's variable. It is worth nothing by itself: the broker
// goes by which job is asking. So it can be the same for ever, in a remote's URL for instance.
func Placeholder(name string) string { return "superagent-secret-" + name + "-placeholder" }

// Check names a mistake in the secret's name or hosts.
func (s Secret) Check() error {
	if !isVariable(s.Name) {
		return fmt.Errorf("the secret's name %q must be that of a variable, like DEPLOY_TOKEN", s.Name)
	}
	if len(s.Hosts) == 0 {
		return fmt.Errorf("the secret %s needs the hosts that it may be sent to", s.Name)
	}
	for _, host := range s.Hosts {
		p, err := ParseHost(host)
		if err != nil {
			return fmt.Errorf("the secret %s: %w", s.Name, err)
		}
		if p.Name == "*" {
			return fmt.Errorf("the secret %s cannot be bound to every host; name the hosts", s.Name)
		}
	}
	return nil
}

// Named returns the secrets that have one of the names. A nil Secrets has none.
func (f Secrets) Named(names []string) []Secret {
	if f == nil || len(names) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f()), func(s Secret) bool { return !slices.Contains(names, s.Name) })
}

// Bindings returns the named secrets without their values.
func (f Secrets) Bindings(names []string) []Binding {
	var bindings []Binding
	for _, s := range f.Named(names) {
		bindings = append(bindings, Binding{Name: s.Name, Hosts: s.Hosts})
	}
	return bindings
}

// Spellings returns the forms in which a value commonly comes back, without repeats.
func Spellings(value string) []string {
	quoted, _ := json.Marshal(value)
	forms := []string{value, url.QueryEscape(value), url.PathEscape(value), string(quoted[1 : len(quoted)-1]),
		strings.ReplaceAll(value, "/", `\/`), base64.RawStdEncoding.EncodeToString([]byte(value))}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// Masker hides known values in text. The zero Masker hides nothing.
type Masker struct {
	forms    []string
	replacer *strings.Replacer
}

// NewMasker hides the values in all their Spellings. It leaves out those under six bytes, which
// would match ordinary words.
func NewMasker(values ...string) Masker {
	var forms, pairs []string
	for _, value := range values {
		if len(value) >= 6 {
			forms = append(forms, Spellings(value)...)
		}
	}
	// The longest goes first, or one value that begins with another would show its end.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		pairs = append(pairs, form, "[secret]")
	}
	return Masker{forms, strings.NewReplacer(pairs...)}
}

// Mask returns the text with "[secret]" in place of each known value.
func (m Masker) Mask(text string) string {
	if !slices.ContainsFunc(m.forms, func(form string) bool { return strings.Contains(text, form) }) {
		return text // the replacer would copy it twice, however long it is
	}
	return m.replacer.Replace(text)
}
