package capture

import (
	"reflect"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// Without a tag, renaming a field would silently change the stored format.
func TestEveryStoredFieldIsTagged(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch {
		case typ.Kind() == reflect.Slice || typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Map:
			visit(typ.Elem())
		case typ.Kind() == reflect.Struct && typ.PkgPath() == reflect.TypeFor[state]().PkgPath():
			for field := range typ.Fields() {
				if tag := field.Tag.Get("msgpack"); tag == "" {
					t.Errorf("%s.%s has no msgpack tag", typ.Name(), field.Name)
				} else if tag != "-" {
					visit(field.Type)
				}
			}
		}
	}
	visit(reflect.TypeFor[state]())
}

func TestABadSnapshotChangesNothing(t *testing.T) {
	f := newFeed()
	f.print(f.begin(cell("a"), 1, "x"), "kept")
	whole, err := f.Save()
	equal(t, err, nil)
	bad := [][]byte{nil, []byte("text"), whole[:len(whole)/2]}
	for _, content := range []any{
		object{"runs": []any{nil}},
		object{"runs": []any{object{"text": object{"parts": []any{object{"text": object{"Cursor": 9}}}}}}},
		object{"runs": time.Unix(0, 0)},
	} {
		data, err := msgpack.Marshal(content)
		equal(t, err, nil)
		bad = append(bad, data)
	}
	for _, data := range bad {
		if f.Restore(data) == nil {
			t.Errorf("accepted %q", data)
		}
		f.wantRuns(t, "1|x|running|kept")
	}
}
