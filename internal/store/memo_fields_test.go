package store

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"superagent/internal/core"
)

// sharedFields names the fields through which two copies of a struct would share memory.
func sharedFields(of reflect.Type) (names []string) {
	for field := range of.Fields() {
		switch kind := field.Type.Kind(); {
		case kind == reflect.Struct && field.Type != reflect.TypeFor[time.Time]():
			names = append(names, sharedFields(field.Type)...)
		case slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface}, kind):
			names = append(names, field.Name)
		}
	}
	return names
}

// Without a copy, a caller's change that it never saves would show in the next read of the transaction.
func TestNoRememberedRowHasGainedAFieldThatItsGetterMustCopy(t *testing.T) {
	for _, row := range []struct {
		of     any
		copied []string
	}{
		{core.Session{}, []string{"Results", "Recent"}},
		{core.Trigger{}, []string{"Verdict"}},
		{core.Note{}, []string{"Sources"}},
		{core.Person{}, []string{"Had"}},
		{core.Item{}, []string{"Files"}},
		{core.Machine{}, []string{"Labels"}},
		{of: core.Task{}}, {of: core.Thread{}}, {of: core.Epoch{}}, {of: core.Grant{}},
		{of: core.Spend{}}, {of: core.Setting{}}, {of: core.Identity{}},
	} {
		if got := sharedFields(reflect.TypeOf(row.of)); !slices.Equal(got, row.copied) {
			t.Errorf("%T has %v, and its getter copies %v", row.of, got, row.copied)
		}
	}
}
