package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// envLine is a blank line, a comment, or NAME=value. A quoted value may span lines, as a PEM key does.
// Nothing is expanded: dotenv libraries read the password pa$5word as "paword".
const envLine = `\A[\pZ\t]*(?:#.*|(?:export +)?(\w+)[\pZ\t]*=(?:[\pZ\t]*(?:'([^']*)'|"((?s:\\.|[^"\\])*)"|([^'"\pZ\s].*?)))??(?:[\pZ\t]+#.*)?)?[\pZ\t]*(?:\n|\z)`

// entry is one line of the env file as it was written. A comment has no name.
type entry struct{ source, name, value string }

func (d Data) readEnv() (all []entry, err error) {
	source, err := ReadText(d.Path(EnvFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	line := regexp.MustCompile(envLine)
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, "$", `\n`, "\n")
	for at := 0; at < len(source); {
		m := line.FindStringSubmatch(source[at:])
		if m == nil { // the line itself is not quoted, since it may hold a key
			return nil, fmt.Errorf("%s, line %d: write NAME=value, and close any quote", d.Path(EnvFile),
				1+strings.Count(source[:at], "\n"))
		}
		all = append(all, entry{m[0], m[1], m[2] + unescape.Replace(m[3]) + m[4]})
		at += len(m[0])
	}
	return all, nil
}

// Env reads the folder's env file, and gives the environment with that behind it.
func (d Data) Env() (func(string) string, error) {
	all, err := d.readEnv()
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, e := range all {
		values[e.name] = e.value
	}
	return func(name string) string { return cmp.Or(os.Getenv(name), values[name]) }, nil
}

// SetEnv puts variables in the env file, in place of any of the same names. The rest stays as written.
func (d Data) SetEnv(values map[string]string) error {
	all, err := d.readEnv()
	if err != nil {
		return err
	}
	var b strings.Builder
	for _, e := range all {
		if _, replaced := values[e.name]; !replaced {
			b.WriteString(strings.TrimSuffix(e.source, "\n") + "\n")
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&b, "%s=\"%s\"\n", name, escape.Replace(values[name]))
	}
	return d.Write(EnvFile, b.String())
}
