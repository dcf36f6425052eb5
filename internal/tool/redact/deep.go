package redact

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/notebook"
)

// Deep applies redact to every string in a value, map keys included. It copies what it changes,
// so data that the value shares with others stays as it is.
func Deep[T any](value T, redact func(string) string) T {
	if changed := deep(reflect.ValueOf(&value).Elem(), redact); changed.IsValid() {
		return changed.Interface().(T)
	}
	return value
}

// deep returns the zero Value if there is nothing to change.
func deep(v reflect.Value, redact func(string) string) (changed reflect.Value) {
	edit := func() reflect.Value {
		if !changed.IsValid() {
			changed = shallowCopy(v)
		}
		return changed
	}
	switch v.Kind() {
	case reflect.String:
		if v.Len() == 0 {
			break
		}
		if text := redact(v.String()); text != v.String() {
			edit().SetString(text)
		}
	case reflect.Pointer:
		if inner := deep(v.Elem(), redact); inner.IsValid() {
			edit().Set(reflect.New(inner.Type()))
			changed.Elem().Set(inner)
		}
	case reflect.Interface:
		if inner := deep(v.Elem(), redact); inner.IsValid() {
			edit().Set(inner)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				if inner := deep(field, redact); inner.IsValid() {
					edit().Field(i).Set(inner)
				}
			}
		}
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() == reflect.Uint8 { // a picture
			break
		}
		for i := range v.Len() {
			if inner := deep(v.Index(i), redact); inner.IsValid() {
				edit().Index(i).Set(inner)
			}
		}
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); { // Seq2 would move every call's variables to the heap
			key, item := entries.Key(), entries.Value()
			newKey, newItem := deep(key, redact), deep(item, redact)
			if newKey.IsValid() || newItem.IsValid() {
				edit().SetMapIndex(key, reflect.Value{})
				changed.SetMapIndex(validOr(newKey, key), validOr(newItem, item))
			}
		}
	}
	return changed
}

func validOr(v, fallback reflect.Value) reflect.Value {
	if v.IsValid() {
		return v
	}
	return fallback
}

func shallowCopy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	switch v.Kind() {
	case reflect.Slice:
		copied.Set(reflect.AppendSlice(copied, v))
	case reflect.Map:
		copied.Set(reflect.MakeMap(v.Type()))
		for key, item := range v.Seq2() {
			copied.SetMapIndex(key, item)
		}
	default:
		copied.Set(v)
	}
	return copied
}

// sealed are the types whose private text is safe: a zone's name, and what package notebook has redacted itself.
var sealed = []reflect.Type{reflect.TypeFor[time.Time](), reflect.TypeFor[notebook.Location]()}

// CheckType fails for a type that can hold text where Deep does not reach.
func CheckType(typ reflect.Type) error {
	return checkType(typ, "", map[reflect.Type]bool{})
}

// hiddenIn names the unexported field that typ lies in, if any.
func checkType(typ reflect.Type, hiddenIn string, open map[reflect.Type]bool) error {
	if slices.Contains(sealed, typ) || open[typ] && hiddenIn == "" {
		return nil
	}
	if open[typ] {
		return fmt.Errorf("%s cannot be redacted: export it", hiddenIn)
	}
	open[typ] = true
	defer delete(open, typ)
	switch typ.Kind() {
	case reflect.Func, reflect.Chan:
		return fmt.Errorf("a %s cannot be redacted", typ)
	case reflect.String, reflect.Interface:
		if hiddenIn != "" {
			return fmt.Errorf("%s cannot be redacted: export it", hiddenIn)
		}
	case reflect.Map:
		return errors.Join(checkType(typ.Key(), hiddenIn, open), checkType(typ.Elem(), hiddenIn, open))
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkType(typ.Elem(), hiddenIn, open)
	case reflect.Struct:
		for field := range typ.Fields() {
			in := hiddenIn
			if in == "" && !field.IsExported() {
				in = typ.String() + "." + field.Name
			}
			if err := checkType(field.Type, in, open); err != nil {
				return err
			}
		}
	}
	return nil
}
