package flow

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// Following calls may cost this many effects, so that time stays linear in the code's size.
const (
	firstBudget     = 20_000
	budgetPerCell   = 100
	budgetPerEffect = 20
	maxCallDepth    = 64
)

// calls is the tracer's state for following calls.
type calls struct {
	budget, depth int
	callAt        int // when the cell's own code made the current call
	reboundAt     int // when a call last came to mean something else, or the cell began
	// lostTrack is set once code was not followed, and may have defined any name.
	lostTrack bool
}

// followed says how an object's code was last followed.
type followed struct {
	at        int
	via, how  string
	certainty Certainty
	guarded   bool
}

const byCall = "()"

// follow runs the code that a use of a variable may run.
func (t *tracer) follow(v *variable, use *scope.Effect, at place) {
	if !v.value.hasCode() {
		return
	}
	if at.via == "" {
		at.via, t.callAt = v.name, t.clock
	}
	how := use.Attribute
	if how == "" && use.Is(scope.Called) {
		how = byCall
	}
	switch {
	case use.Position > 0 && t.callsArgument(use):
		how, at.certainty = byCall, max(at.certainty, Conditional)
	case use.Position == scope.Applied || use.Position > 0 && t.builtinCallsArgument(use):
		// Most of them are lazy, so the call may come after later cells.
		how, at.certainty, at.postponed = byCall, max(at.certainty, Conditional), true
	case use.Position > 0:
		how, at.certainty = "", Possible
	case use.Is(scope.Invoked):
		at.certainty = max(at.certainty, Conditional) // the attribute may have been replaced
	case !use.Is(scope.Called):
		at.certainty = Possible
	}
	t.enter(v.value, how, at)
}

// callsArgument reports whether a use is passed to a function of the sequence's own that calls it.
func (t *tracer) callsArgument(use *scope.Effect) bool {
	callee := t.variables[use.Attribute]
	if callee == nil || callee.value == nil || callee.value.body == nil {
		return false
	}
	body := callee.value.body
	if use.Position == scope.ByKeyword {
		return !body.Deferred && slices.Contains(body.CallsByName, use.From[0])
	}
	return !body.Deferred && body.Calls>>(use.Position-1)&1 != 0
}

// builtinCallsArgument reports whether a use is the function that map, sorted or their like is given.
func (t *tracer) builtinCallsArgument(use *scope.Effect) bool {
	if callee := t.variables[use.Attribute]; callee == nil || callee.definedAt > callee.deletedAt {
		return false
	}
	switch use.Attribute {
	case "map", "filter":
		return use.Position == 1
	case "sorted", "min", "max":
		return use.Position == scope.ByKeyword && use.From[0] == "key"
	}
	return false
}

// enter follows an object that is called, asked for the attribute how, or with "" only named.
func (t *tracer) enter(o *object, how string, at place) {
	at.certainty = max(at.certainty, o.doubt)
	if last := o.followed; last.at >= t.reboundAt && last.via == at.via && last.how == how &&
		last.certainty <= at.certainty && (at.guarded || !last.guarded) {
		return
	}
	if !t.spend(1) {
		return
	}
	o.followed = followed{t.clock, at.via, how, at.certainty, at.guarded}
	t.depth++
	maybe := at
	maybe.certainty = Possible
	switch {
	case o.isClass() && how == byCall:
		for _, name := range [...]string{"__new__", "__init__", "__post_init__"} {
			t.runMethod(o, name, at)
		}
		t.runBody(o.body, maybe)
	case o.isClass():
		t.runMethod(o, how, at)
		t.runBody(o.body, maybe)
	case o.class != nil && how == byCall:
		t.runMethod(o.class, "__call__", at)
		t.enter(o.class, "", maybe)
	case o.class != nil:
		t.enter(o.class, how, at)
	case o.body != nil && how == byCall:
		t.runBody(o.body, at)
	case o.body != nil:
		t.runBody(o.body, maybe)
	}
	if how == byCall || o.isClass() {
		for _, held := range o.holds {
			t.enter(held, byCall, maybe)
		}
	}
	t.depth--
}

// runMethod looks in the class, and then along its line of single inheritance.
func (t *tracer) runMethod(class *object, name string, at place) {
	for depth := 0; name != "" && depth < maxCallDepth && t.spend(len(class.body.Methods)); depth++ {
		for i := len(class.body.Methods) - 1; i >= 0; i-- {
			if method := class.body.Methods[i]; method.Name == name {
				t.runBody(method.Body, at)
				return
			}
		}
		if len(class.holds) != 1 || !class.holds[0].isClass() {
			return
		}
		class = class.holds[0]
	}
}

func (t *tracer) runBody(body *scope.Body, at place) {
	if body.Deferred {
		at.certainty = Possible
	}
	if t.spend(len(body.Effects)) {
		for i := range body.Effects {
			t.apply(body.Effects, i, at)
		}
	}
}

func (t *tracer) spend(effects int) bool {
	if t.depth >= maxCallDepth || t.budget < effects {
		t.step.Partial, t.lostTrack = true, true
		return false
	}
	t.budget -= effects
	return true
}
