package drift

import (
	"maps"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

const (
	maxCallDepth = 50
	// maxFollowed bounds the effects of called functions that one statement is credited with.
	maxFollowed = 20_000
)

// object is what names are bound to. Aliases share one.
type object struct {
	value    *value
	body     *scope.Body // of the function, or of the class that it is or was made by
	instance bool
	base     *object // the first base of that class, if it is the notebook's own
	imported bool
	foreign  bool    // imported from a library that may change what it is given
	within   []place // the variables that it is, or may be, a part of
	// estimator is set if each fit replaces the last, which is fittedBy.
	estimator bool
	fittedBy  *step
}

type binding struct {
	object *object
	step   *step // nil if no known code made it
	maybe  bool  // the name may not exist
}

// machine is a namespace that cells are replayed in.
type machine struct {
	*world
	names   map[string]binding
	deleted map[string]*step
	open    bool // names that no replayed code shows may exist
	// missing gives the value of a name that is neither bound nor supplied.
	// If sure is set, reading it would raise NameError.
	missing func(name string, by *step, sure bool) *value

	// The rest is about the statement under way.
	now      *step
	made     []*value
	followed map[call]bool
	invoked  map[invocation]bool
	budget   int
	handled  map[string]bool // bound by "except ... as"
	// doubtful is set while the statement's effects may or may not have happened.
	doubtful, running bool
	// escaped is set during a scratch run, to the names that a called function has bound or deleted.
	escaped map[string]bool
}

// call is one way of reaching a function.
type call struct {
	body         *scope.Body
	sure, writes bool
}

func newMachine(w *world) *machine {
	return &machine{
		world: w, names: map[string]binding{}, deleted: map[string]*step{}, followed: map[call]bool{}, handled: map[string]bool{},
		invoked: map[invocation]bool{},
		missing: func(string, *step, bool) *value { return nil },
	}
}

// fork returns a machine with a copy of the namespace, in which aliases are still aliases.
func (m *machine) fork() *machine {
	other := newMachine(m.world)
	other.names = maps.Clone(m.names)
	copies := make(map[*object]*object, len(m.names))
	for name, b := range other.names {
		if copies[b.object] == nil {
			copies[b.object] = new(*b.object)
		}
		b.object = copies[b.object]
		other.names[name] = b
	}
	m.work += len(m.names)
	return other
}

// enterScratch returns what drops the names bound meanwhile. Changes to objects stay, as does what a function's `global` did.
func (m *machine) enterScratch() (leave func()) {
	names, deleted, open := maps.Clone(m.names), maps.Clone(m.deleted), m.open
	m.escaped, m.work = map[string]bool{}, m.work+len(names)
	return func() {
		for name := range m.escaped {
			delete(names, name)
			delete(deleted, name)
			if b, bound := m.names[name]; bound {
				names[name] = b
			} else if by := m.deleted[name]; by != nil {
				deleted[name] = by
			}
		}
		m.names, m.deleted, m.open, m.escaped = names, deleted, open, nil
	}
}

func (m *machine) valueOf(name string) *value {
	if b, bound := m.names[name]; bound {
		return b.object.value
	}
	return nil
}

func (m *machine) runCell(e *execution) {
	for _, s := range e.statements {
		m.runStatement(e, s)
	}
}

// runStatement takes every name that a statement reads as an input of all that it writes.
func (m *machine) runStatement(e *execution, s *statement) {
	m.now, m.made, m.budget = &step{statement: s, store: s.store, by: e}, m.made[:0], maxFollowed
	e.steps = append(e.steps, m.now)
	clear(m.followed)
	clear(m.handled)
	clear(m.invoked)
	m.apply(s.effects, call{sure: true, writes: true}, 0)
	if s.store == nil || len(m.followed) > 0 || m.doubtful || len(m.made) != 1 || m.made[0].previous == nil || m.made[0] != m.valueOf(s.store.name) {
		m.now.store = nil
	} else {
		m.settleStore(m.now, m.names[s.store.name].object)
	}
	m.now.identify(m.made...)
}

func (m *machine) apply(effects []scope.Effect, in call, depth int) {
	m.work += len(effects) + 1
	for i := range effects {
		e := &effects[i]
		sure := in.sure && !e.Is(scope.Conditional)
		if m.escaped != nil && depth > 0 && in.writes && (e.Kind == scope.Define || e.Kind == scope.Delete) {
			m.escaped[e.Name] = true
		}
		switch {
		case e.Is(scope.Temporary):
			m.handled[e.Name] = e.Kind == scope.Define
		case e.Kind == scope.Use:
			if in.writes && e.Is(scope.Invoked) {
				m.forgetFit(e.Name, e.Attribute)
			}
			if target := m.use(e, sure); target != nil && target.body != nil && !scope.IsAliased(effects, i) {
				m.follow(target, e, call{sure: sure, writes: in.writes}, depth)
			}
		case !in.writes:
		case e.Kind == scope.Define:
			m.define(e, sure)
		case e.Kind == scope.Change && !m.returnsCopy(e.Name, e.Attribute):
			m.changeAt(place{name: e.Name}, e.Name)
		case e.Kind == scope.Invoke:
			m.invoke(e.Call, nil, depth)
		case e.Kind == scope.Delete:
			m.unbind(e.Name, sure)
		case e.Kind == scope.Open:
			m.open, m.now.by.wrote, m.now.opened = true, true, e.Name
		case e.Kind == scope.Reset:
			for name := range m.names {
				m.unbind(name, sure)
			}
		}
	}
}

func (m *machine) use(e *scope.Effect, sure bool) *object {
	if e.Is(scope.Lazy) || m.handled[e.Name] || isPrivate(e.Name) && m.supplied(e.Name) {
		return nil
	}
	b, bound := m.names[e.Name]
	in := input{name: e.Name, bound: b.step}
	switch {
	case bound && b.object.value.step == m.now:
		return b.object
	case bound:
		in.value = b.object.value
	case !m.supplied(e.Name):
		in.value = m.missing(e.Name, m.now, sure && !m.open && !e.Is(scope.Guarded|scope.Annotation))
	}
	if _, known := m.now.input(e.Name); !known {
		m.now.addInput(in)
	}
	return b.object
}

// follow applies what a function does. One that is only named, as in map(f, xs), may read, and is not taken to write.
func (m *machine) follow(target *object, e *scope.Effect, next call, depth int) {
	next.body = target.body
	switch {
	case target.body.Class && e.Is(scope.Member):
		next.body, next.sure, next.writes = method(target.body, e.Attribute), false, next.writes && e.Is(scope.Invoked)
	case target.instance:
		next.body, next.sure, next.writes = method(target.body, "__call__"), false, next.writes && e.Is(scope.Called)
	case target.body.Class && e.Is(scope.Called):
		next.body = method(target.body, "__init__")
	case target.body.Class || e.Is(scope.Member):
		return
	case !e.Is(scope.Called):
		next.sure, next.writes = false, false
	}
	if next.body == nil {
		return
	}
	next.sure = next.sure && !next.body.Deferred && !e.Is(scope.Guarded)
	m.enter(next, depth)
}

func (m *machine) enter(next call, depth int) {
	if m.followed[next] || !m.mayGoOn(depth) {
		return
	}
	m.followed[next], m.budget = true, m.budget-len(next.body.Effects)
	m.apply(next.body.Effects, next, depth+1)
}

// mayGoOn reports whether a call is within the bounds, and notes it if not.
func (m *machine) mayGoOn(depth int) bool {
	within := depth < maxCallDepth && m.budget >= 0
	m.lostTrack = m.lostTrack || !within
	return within
}

func method(class *scope.Body, name string) *scope.Body {
	for _, method := range class.Methods {
		if method.Name == name {
			return method.Body
		}
	}
	return nil
}

func (m *machine) newValue(name string) *value {
	m.now.by.wrote = true
	if m.running {
		return unknown
	}
	origin, imported := m.now.imports[name]
	if !imported {
		origin = m.now.key.with(keyOf(name))
	}
	if m.doubtful {
		origin = origin.with(keyOf("failed"))
	}
	v := &value{origin: origin, step: m.now, partial: m.doubtful}
	m.made = append(m.made, v)
	return v
}

func (m *machine) define(e *scope.Effect, sure bool) {
	old, bound := m.names[e.Name]
	b := binding{step: m.now, maybe: (!sure || m.doubtful) && (!bound || old.maybe)}
	var source *object
	if len(e.From) > 0 {
		source = m.names[e.From[0]].object
	}
	switch {
	case e.Is(scope.Augmented) && bound && !immutable[m.types[e.Name]]:
		m.change(e.Name)
		return
	case e.Is(scope.Alias) && sure && source != nil && !m.doubtful:
		b.object, m.now.by.wrote = source, true
	case e.Is(scope.Alias) && sure && len(e.From) > 0 && m.readUnknown(e.From[0]):
		b.object, m.now.by.wrote = &object{value: unknown}, true
	default:
		b.object = &object{value: m.newValue(e.Name), body: e.Body, imported: e.Is(scope.Imported), estimator: m.makesEstimator(e, source)}
		if e.Body == nil && source != nil && source.body != nil && source.body.Class && !source.instance {
			b.object.body, b.object.base, b.object.instance = source.body, source.base, true
		}
		m.describe(b.object, e)
	}
	if !sure && bound && old.step != nil && old.step.by != m.now.by && (m.now.branches || len(m.followed) > 0) {
		m.now.by.spared = append(m.now.by.spared, spared{input{e.Name, old.object.value, old.step}, b.object.value})
	}
	m.names[e.Name] = b
	delete(m.deleted, e.Name)
}

func (m *machine) readUnknown(name string) bool {
	in, _ := m.now.input(name)
	return in.value == unknown
}

// immutable holds the types on which += makes a new object, and leaves its aliases alone.
var immutable = map[string]bool{
	"int": true, "float": true, "complex": true, "bool": true, "str": true, "bytes": true, "tuple": true, "frozenset": true,
	"Decimal": true, "Fraction": true, "date": true, "datetime": true, "timedelta": true, "Timestamp": true,
	"PosixPath": true, "WindowsPath": true, "int32": true, "int64": true, "float32": true, "float64": true,
}

// change leaves modules out: importing one again would not undo it, and np.sort(x) is no change.
func (m *machine) change(name string) {
	b, bound := m.names[name]
	if !bound || b.object.imported || b.object.value.step == m.now {
		return
	}
	if _, known := m.now.input(name); !known {
		m.now.addInput(input{name, b.object.value, b.step})
	}
	changed := m.newValue(name)
	if changed != unknown {
		changed.previous = b.object.value
	}
	b.object.value = changed
}

func (m *machine) unbind(name string, sure bool) {
	m.now.by.wrote = true
	if b, bound := m.names[name]; bound && (!sure || m.doubtful) {
		b.maybe = true
		m.names[name] = b
	} else if sure && !m.doubtful {
		delete(m.names, name)
		m.deleted[name] = m.now
	}
}
