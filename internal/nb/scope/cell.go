// Package scope works out what a cell of Python does to the global namespace, by Python's own
// rules of scope and order of evaluation, and with what IPython's magics bind.
package scope

// Cell is what running a cell does. Its strings are slices of the source.
type Cell struct {
	// Effects are in order of execution: a value comes before its targets. Every occurrence is listed.
	Effects []Effect
	// Malformed is set when Python 3 would run none of the cell. Effects is then one Open.
	Malformed bool
	// Syntax is set when it is sure that IPython cannot run the cell, under any supported Python.
	Syntax *SyntaxError
	// LazyAnnotations is set by "from __future__ import annotations", which holds for later cells too.
	LazyAnnotations bool
}

// Kind is the class of an Effect.
type Kind uint8

// The kinds of effect.
const (
	Use    Kind = iota // reads the name, which may be a builtin
	Define             // binds the name
	Delete             // unbinds the name; a Use comes first if the name has to exist
	Change             // changes the value in place; a Use comes first
	Open               // any name may now be defined; Name is the cause, such as "import *" or "%run"
	Invoke             // makes the Call; only ReadWithCalls lists it
	Reset              // every name is unbound, or with Conditional some may be; Name is the cause
)

// Flags qualify an Effect.
type Flags uint16

// The flags.
const (
	// Conditional marks what may not happen: in a branch, a loop's body, a try, the right side of
	// "and" or "or", or after a return.
	Conditional Flags = 1 << iota
	// Guarded marks a Use that may find nothing without failing: under a handler of NameError, on a
	// shell line, in a lazy annotation, in dead code, or in a branch of a loop that defines the name further down.
	Guarded
	// Lazy marks a Use in an annotation, bound or alias that is not evaluated here. It is also Guarded.
	Lazy
	// Called marks a Use that calls the name itself: f(x), or @f.
	Called
	// Member marks a Use that only leads to an attribute: x.a, or x.a(). Body.Methods may have it.
	Member
	// Imported marks a Define by an import statement.
	Imported
	// Alias marks a Define such as "b = a", which gives the value of From[0] a second name.
	Alias
	// Augmented marks the Define of "x += y", which may also change the old value in place.
	Augmented
	// ByMethod marks a Change that is inferred from a method's name. It is none if the variable is
	// a module, as in np.sort(x), so it is to be dropped where an import has bound the name.
	ByMethod
	// Temporary marks the Define and the Delete that "except E as name" makes.
	Temporary
	// Annotation marks a Use in an annotation.
	Annotation
	// Postponed marks the effects of a lambda or generator expression that has no Body. They may come
	// later than where they stand.
	Postponed
	// Invoked marks a Member whose first attribute is called: x.a(), but not x.a or x.a.b().
	Invoked
	// Part marks a Define that takes an item or attribute of From[0]: "b = a[i].x". Only ReadWithCalls sets it.
	Part
	// Element marks a Define by a for statement. Only ReadWithCalls sets it.
	Element
)

// Effect is one thing that code does to one global name.
type Effect struct {
	Name string
	// From holds the globals that the statement of a Define or Change reads for it. It may repeat
	// a name, and is shared between effects. On a Use that is ByKeyword, it holds the keyword.
	From []string
	// Body is set on the Define of a function, lambda or class.
	Body *Body
	// Call is set on an Invoke.
	Call *Call
	// Attribute is the first attribute after the name, on a Use that is a Member. On a Change
	// that is inferred from a method's name, it is that name. On a Use with a Position, it is the callee.
	Attribute string
	Line      int32 // from 1, within the cell
	Kind      Kind
	Position  uint8 // from 1, of a Use that is a whole argument of a plain name: f(a, x)
	Flags     Flags
}

// The positions that are no place among the arguments.
const (
	ByKeyword uint8 = maxPosition + 1 + iota // f(key=x)
	Applied                                  // the first argument of a method that is known to call it: rows.apply(x)
)

// Is reports whether the effect has any of the flags.
func (e *Effect) Is(flags Flags) bool { return e.Flags&flags != 0 }

// IsAliased reports whether the Use at effects[i] only gives the value another name, which calls nothing.
func IsAliased(effects []Effect, i int) bool {
	return i+1 < len(effects) && effects[i+1].Is(Alias)
}

// Body is what a function does to the globals when it is called. Its lines are those of the cell
// that defines it. What its inner functions and lambdas do is included, as Conditional.
//
// The statements of a class run at once, and are effects of the cell. Its Body has the effects of
// all its methods, which are Conditional but for those of __new__, __init__ and __post_init__.
//
// A lambda that is not assigned to a name has no Body: its effects are Conditional, where it stands.
type Body struct {
	Effects []Effect
	Class   bool
	// Deferred is set for a generator or coroutine, whose code a call does not yet run.
	Deferred bool
	// Calls has a bit for each positional parameter that the function calls, the lowest for the first.
	Calls uint32
	// CallsByName names the parameters that it calls, of any kind.
	CallsByName []string
	// Methods are those of a class. Their own effects are Conditional only as their code has it.
	Methods []Method

	// The rest is set only by ReadWithCalls.
	Parameters []string
	Static     bool // a staticmethod
	// Locals holds, in order, each Define and Change of a local name, and each Invoke.
	Locals []Effect
}

// Method is a function that a class defines.
type Method struct {
	Name string
	Body *Body
}
