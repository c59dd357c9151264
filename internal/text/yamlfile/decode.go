package yamlfile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"
)

// maxValues stops aliases from multiplying a small file into a huge one.
const maxValues = 200_000

func line(node ast.Node) int { return node.GetToken().Position.Line }

// resolve follows anchors, aliases and tags. It gives nil for an empty value.
func (d *Decoder) resolve(node ast.Node) ast.Node {
	for node != nil {
		d.values++
		if d.values > maxValues {
			if d.values == maxValues+1 {
				d.Add(line(node), "aliases make this more than %d values", maxValues)
			}
			return nil
		}
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.AliasNode:
			name := n.Value.GetToken().Value
			if node = d.anchors[name]; node == nil {
				d.Add(line(n), "no anchor is named &%s", name)
			}
		case *ast.NullNode:
			return nil
		default:
			return node
		}
	}
	return nil
}

func (d *Decoder) value(node ast.Node, v reflect.Value, path, enum string) {
	if node = d.resolve(node); node == nil {
		return
	}
	if strings.Count(path, ".") > maxDepth {
		d.Add(line(node), "nested more than %d levels deep", maxDepth)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(node, v.Elem(), path, enum)
	case reflect.Struct:
		d.object(node, v, path)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, pair := range d.pairs(node, path, 0) {
			entry := reflect.New(v.Type().Elem()).Elem()
			d.value(pair.Value, entry, path+"."+key(pair), enum)
			v.SetMapIndex(reflect.ValueOf(key(pair)).Convert(v.Type().Key()), entry)
		}
	case reflect.Slice:
		entries := []ast.Node{node} // one entry may stand without brackets
		if list, ok := node.(*ast.SequenceNode); ok {
			entries = slices.DeleteFunc(
				slices.Clone(list.Values),
				func(n ast.Node) bool { return n.Type() == ast.NullType },
			)
		}
		if _, isMapping := node.(ast.MapNode); isMapping && v.Type().Elem().Kind() == reflect.String {
			d.Add(line(node), "%s must be a list such as [a, b], not a mapping", LastKey(path))
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), len(entries), len(entries)))
		for i, entry := range entries {
			at := path + "." + strconv.Itoa(i)
			d.Lines[at] = line(entry)
			d.value(entry, v.Index(i), at, enum)
		}
	default:
		if err := scalar(node, v, enum); err != nil {
			d.Add(line(node), "%s %v", LastKey(path), err)
		}
	}
}

func key(pair *ast.MappingValueNode) string { return pair.Key.GetToken().Value }

// LastKey names the key at the end of a path.
func LastKey(path string) string {
	parts := strings.Split(strings.TrimRight(path, ".0123456789"), ".")
	return cmp.Or(parts[len(parts)-1], "the file")
}

// pairs lists a mapping's entries, with those merged in by << first.
func (d *Decoder) pairs(node ast.Node, path string, depth int) (all []*ast.MappingValueNode) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok || depth > maxDepth {
		d.Add(line(node), "%s must hold keys and values, written as `key: value` with a space after the colon",
			LastKey(path))
		return nil
	}
	for _, pair := range mapping.Values {
		if !pair.Key.IsMergeKey() {
			all = append(all, pair)
		} else if merged := d.resolve(pair.Value); merged != nil {
			all = append(d.pairs(merged, path, depth+1), all...)
		}
	}
	return all
}

type field struct {
	value reflect.Value
	enum  string
	exact bool
}

func collect(v reflect.Value, into map[string]field) {
	for i := range v.NumField() {
		f := v.Type().Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if strings.Contains(options, "inline") {
			collect(v.Field(i), into)
		} else if name != "" && name != "-" {
			into[name] = field{v.Field(i), f.Tag.Get("enum"), f.Tag.Get("exact") != ""}
		}
	}
}

func (d *Decoder) object(node ast.Node, v reflect.Value, path string) {
	pairs := d.pairs(node, path, 0)
	fields := map[string]field{}
	if d.Extend != nil && pairs != nil {
		more, ok := d.Extend(v.Addr().Interface(), Mapping{line(node), d, pairs})
		if !ok {
			return
		} else if more != nil {
			collect(reflect.ValueOf(more).Elem(), fields)
		}
	}
	collect(v, fields)
	for _, pair := range pairs {
		f, ok := fields[key(pair)]
		if !ok {
			d.Add(line(pair.Key), "unknown key %.60q; %s",
				key(pair), Suggest(key(pair), slices.Sorted(maps.Keys(fields))))
			continue
		}
		at := strings.TrimPrefix(path+"."+key(pair), ".")
		d.Lines[at] = line(pair.Key)
		d.value(pair.Value, f.value, at, f.enum)
		// A wrong guess at the name of a folder to hide would leave that folder in sight, and nobody would notice.
		if f.exact && d.guessed && strings.ContainsFunc(fmt.Sprint(f.value), beyondASCII) {
			d.Add(line(pair.Key), "%s has letters that this file's encoding leaves in doubt; save it as UTF-8",
				key(pair))
		}
	}
}

// Mapping is a mapping that is about to be decoded.
type Mapping struct {
	Line int

	decoder *Decoder
	pairs   []*ast.MappingValueNode
}

// Choice reads one key ahead of the others. It gives "" if the key is absent, and if its value is
// none of the choices it also records a mistake.
func (m Mapping) Choice(name string, choices []string) (choice string) {
	for _, pair := range m.pairs {
		if key(pair) == name {
			m.decoder.value(pair.Value, reflect.ValueOf(&choice).Elem(), name, strings.Join(choices, ","))
		}
	}
	return choice
}

func beyondASCII(r rune) bool { return r > unicode.MaxASCII }
