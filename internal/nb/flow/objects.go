package flow

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// maxLinks bounds the aliases of one value, and the other values that it is known to hold.
const maxLinks = 8

// object is a value that has code of the sequence's own, or more than one name.
type object struct {
	body  *scope.Body // of a function or class
	class *object     // of an instance
	// holds is what a call of it may run: a class's bases, or what the value was made from.
	holds []*object
	names []*variable
	// doubt is the most that a call can be sure of: a decorator or a branch may have put other code in its place.
	doubt Certainty

	followed followed
}

func (o *object) isClass() bool { return o.body != nil && o.body.Class }

func (o *object) hasCode() bool { return o.body != nil || o.class != nil || len(o.holds) > 0 }

func (o *object) mayChangeInPlace() bool { return len(o.names) > 1 }

func (o *object) hold(other *object) {
	if other != nil && other.hasCode() && len(o.holds) < maxLinks && !slices.Contains(o.holds, other) {
		o.holds = append(o.holds, other)
	}
}

// bind gives a variable the value of the Define at effects[i].
func (t *tracer) bind(v *variable, effects []scope.Effect, i int, at place) {
	effect, before := &effects[i], v.value
	if effect.Is(scope.Alias) && len(effect.From) > 0 {
		v.value = t.share(t.variable(effect.From[0]), v)
		return
	}
	made := object{body: effect.Body, doubt: at.certainty}
	for j, name := range effect.From[:min(len(effect.From), maxLinks)] {
		switch from := t.variables[name]; {
		case from == nil || from.value == nil:
		case j == 0 && effect.Body == nil && from.value.isClass() && from.lastUse&(scope.Called|scope.Member) == scope.Called:
			made.class = from.value
		default:
			made.hold(from.value)
		}
	}
	if at.certainty != Sure {
		made.hold(before)
	}
	if effect.Body != nil && isDecorated(effects, i) {
		made.doubt = max(made.doubt, Conditional)
		t.escape(effect.Body)
	}
	v.value = nil
	if made.hasCode() {
		v.value = new(made)
	}
	if before != nil || v.value != nil {
		t.reboundAt = t.clock
	}
}

func (t *tracer) share(from, alias *variable) *object {
	if from.definedAt <= from.deletedAt {
		return nil
	}
	if from.value == nil {
		from.value = &object{}
	}
	shared := from.value
	shared.names = slices.DeleteFunc(shared.names, func(v *variable) bool { return v.value != shared || v == from || v == alias })
	shared.names = append(shared.names[:min(len(shared.names), maxLinks)], from, alias)
	return shared
}

// isDecorated looks for a name that the statement uses above its "def" or "class".
func isDecorated(effects []scope.Effect, i int) bool {
	definition := &effects[i]
	for _, before := range effects[max(i-min(len(definition.From), maxLinks), 0):i] {
		if before.Kind == scope.Use && before.Line < definition.Line && slices.Contains(definition.From, before.Name) {
			return !keepsCode(before.Name) && !keepsCode(before.Attribute)
		}
	}
	return false
}

// keepsCode reports whether a decorator of the standard library leaves a first call to run the code.
func keepsCode(decorator string) bool {
	return decorator == "dataclass" || decorator == "cache" || decorator == "lru_cache" || decorator == "total_ordering"
}

// escape notes that a decorator has the code, and may call it at any time.
func (t *tracer) escape(body *scope.Body) {
	for i := range body.Effects {
		if effect := &body.Effects[i]; effect.Kind == scope.Define {
			t.variable(effect.Name).escapes = true
		}
	}
}
