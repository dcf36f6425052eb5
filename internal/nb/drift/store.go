package drift

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// maxStoresBack bounds the search for an earlier assignment to the same item.
const maxStoresBack = 200

// store is a statement such as df["b"] = df["a"] * 2. Unlike other changes in place, it wipes out
// the last assignment to that item, so it can be run again without harm.
type store struct {
	name, item string
	reads      []string // the other items of the variable that it may read
}

// storeOf returns nil unless the statement assigns one literal item, and reads only other items that it names.
func storeOf(tokens []python.Token) *store {
	item, found := literalItem(tokens)
	value := 5
	if !found && len(tokens) > 3 && tokens[0].Kind == python.Name && tokens[1].Is(".") {
		item, found, value = tokens[2].Text, true, 4
	}
	if !found || len(tokens) <= value || !tokens[value-1].Is("=") {
		return nil
	}
	s := &store{name: tokens[0].Text, item: item}
	depth, selects := 0, false
	for i := value; i < len(tokens); i++ {
		switch token := tokens[i]; {
		case token.Is("(") || token.Is("[") || token.Is("{"):
			depth++
		case token.Is(")") || token.Is("]") || token.Is("}"):
			depth--
		case token.Is("=") && depth == 0:
			return nil
		case token.Kind == python.Name && token.Text == s.name:
			if read, literal := literalItem(tokens[i:]); literal {
				s.reads = append(s.reads, read)
			} else if selects = true; !selectsByName(tokens[i+1:]) {
				return nil
			}
		}
	}
	for i := value; selects && i < len(tokens); i++ {
		if tokens[i].Kind == python.String || tokens[i-1].Is(".") {
			s.reads = append(s.reads, strings.Trim(tokens[i].Text, `'"`))
		}
	}
	if slices.Contains(s.reads, item) {
		return nil
	}
	return s
}

func literalItem(tokens []python.Token) (string, bool) {
	if len(tokens) < 4 || tokens[0].Kind != python.Name || !tokens[1].Is("[") || !tokens[3].Is("]") {
		return "", false
	}
	return strings.Trim(tokens[2].Text, `'"`), tokens[2].Kind == python.String || tokens[2].Kind == python.Number
}

// wholeTable holds the attributes that lead to every column.
var wholeTable = []string{"T", "at", "columns", "dtypes", "iat", "iloc", "loc", "shape", "size", "values"}

// selectsByName reports whether what follows a variable picks items that the statement spells out,
// as in df.a, df[["a", "b"]], df.groupby("a")["b"] and df.apply(lambda row: row.a, axis=1).
func selectsByName(after []python.Token) bool {
	switch {
	case len(after) > 2 && after[0].Is("["):
		return after[1].Is("[") && after[2].Kind == python.String
	case len(after) < 2 || !after[0].Is("."):
		return false
	case len(after) > 3 && after[2].Is("("):
		return after[1].Text == "groupby" || after[1].Text == "apply" && after[3].Is("lambda")
	}
	return !slices.Contains(wholeTable, after[1].Text)
}

// earlier returns the last assignment to the same item, if only assignments to unrelated items came after it.
func (s *store) earlier(v *value) *value {
	for range maxStoresBack {
		if !v.isStored() {
			break
		}
		if item := v.step.store.item; item == s.item {
			return v
		} else if slices.Contains(s.reads, item) {
			break
		}
		v = v.previous
	}
	return nil
}

func (v *value) isStored() bool { return v.previous != nil && v.step.store != nil }

// narrowed returns a store's step without the latest assignments to items that it does not read.
func (s *step) narrowed() *step {
	if s.store == nil {
		return s
	}
	in, _ := s.input(s.store.name)
	v := in.value
	for i := 0; i < maxStoresBack && v != nil && v.isStored() && !slices.Contains(s.store.reads, v.step.store.item); i++ {
		v = v.previous
	}
	narrow := new(*s)
	narrow.setInput(s.store.name, v)
	return narrow
}

// settleStore undoes what a store's change owes to the assignments that it replaces or repeats.
func (w *world) settleStore(now *step, target *object) {
	changed := target.value
	if earlier := now.store.earlier(changed.previous); earlier != nil && earlier != changed.previous && w.repeats(now, earlier.step) {
		target.value, now.inputs = changed.previous, earlier.step.inputs
		return
	}
	if kept := w.withoutOverwritten(changed.previous, now.store); kept != changed.previous {
		changed.previous = kept
		now.setInput(now.store.name, kept)
	}
}

func (w *world) repeats(now, earlier *step) bool {
	return earlier.key == now.key && !slices.ContainsFunc(now.inputs, func(in input) bool {
		other, found := earlier.input(in.name)
		return in.name != now.store.name && (!found || !w.same(in.value, other.value))
	})
}

// withoutOverwritten returns a value as if the assignments that nothing depends on after the next store had not run.
func (w *world) withoutOverwritten(v *value, next *store) *value {
	var kept []*value // the latest first
	overwritten := map[string]bool{next.item: true}
	base, above := v, 0
	for i := 0; i < maxStoresBack && v.isStored(); i, v = i+1, v.previous {
		w.work++
		s := v.step.store
		if overwritten[s.item] {
			base, above = v.previous, len(kept)
			continue
		}
		kept, overwritten[s.item] = append(kept, v), true
		for _, item := range s.reads {
			delete(overwritten, item)
		}
	}
	for _, old := range slices.Backward(kept[:above]) {
		again := new(*old)
		again.previous, again.step = base, new(*old.step)
		again.step.setInput(old.step.store.name, base)
		again.step.identify(again)
		base = again
	}
	return base
}
