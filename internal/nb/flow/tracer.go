package flow

import (
	"sync"

	"github.com/kerneltap/kerneltap/internal/nb/arena"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// variable is what is known of one global name. Its int fields are times of the tracer's clock.
type variable struct {
	name     string
	latest   *Write
	incoming *Write  // latest, as it was before the cell of the latest write
	value    *object // nil for a value of which nothing needs to be known

	definedAt, settledAt, deletedAt, writtenAt int // settled: surely defined or deleted
	incomingAt                                 int
	direct, indirect                           listing
	handlers                                   int // the "except ... as name" blocks that are open
	lastUse                                    scope.Flags
	supplied                                   bool
	escapes                                    bool // code that runs unseen may define it
}

// listing is where in the cell's reads a variable is, and since when.
type listing struct{ at, index int }

type tracer struct {
	variables map[string]*variable
	supplied  func(string) bool
	wiped     map[string]*Write // the deletions by a reset

	// The clock ticks at every effect, so that "since" is a comparison.
	clock, cellAt, openAt int
	cell                  int
	step                  *Step
	reads                 []Read
	writes                []*Write
	calls

	variableStore arena.Of[variable]
	memory        *Memory
}

// pooledVariables is enough for most notebooks, and keeps a huge one's tables from living on.
const pooledVariables = 400

var tracers = sync.Pool{New: func() any {
	return &tracer{variables: make(map[string]*variable, pooledVariables)}
}}

func newTracer(supplied func(string) bool, memory *Memory) *tracer {
	t := tracers.Get().(*tracer)
	t.supplied, t.budget, t.memory = supplied, firstBudget, memory
	return t
}

// release keeps for the next trace the memory that no Step refers to.
func (t *tracer) release() {
	if len(t.variables) <= pooledVariables && t.wiped == nil {
		clear(t.variables)
		t.variableStore.Reset()
		*t = tracer{variables: t.variables, variableStore: t.variableStore, reads: t.reads, writes: t.writes}
		tracers.Put(t)
	}
}

// place is where an effect happens, as the running cell sees it.
type place struct {
	via       string
	line      int32
	certainty Certainty
	guarded   bool
	postponed bool // in a lambda or generator, which may run after later cells
}

func (t *tracer) run(cell int, effects []scope.Effect, step *Step) {
	t.clock++
	t.cell, t.cellAt, t.step = cell, t.clock, step
	t.reads, t.writes = t.reads[:0], t.writes[:0]
	t.reboundAt = t.clock
	t.budget += budgetPerCell + budgetPerEffect*len(effects)
	for i := range effects {
		t.apply(effects, i, place{line: effects[i].Line})
	}
	step.Reads, step.Writes = t.memory.readLists.Clone(t.reads), t.memory.writeLists.Clone(t.writes)
}

func (t *tracer) apply(effects []scope.Effect, i int, at place) {
	effect := &effects[i]
	t.clock++
	if effect.Is(scope.Conditional) {
		at.certainty = max(at.certainty, Conditional)
	}
	if effect.Is(scope.Postponed) {
		at.postponed = true
	}
	switch effect.Kind {
	case scope.Open:
		t.openAt, t.step.Open = t.clock, effect.Name
	case scope.Reset:
		t.reset(at)
	case scope.Use:
		t.use(t.variable(effect.Name), effect, at, at.certainty == Sure && scope.IsAliased(effects, i))
	case scope.Define:
		t.define(t.variable(effect.Name), effects, i, at)
	case scope.Delete:
		t.delete(t.variable(effect.Name), effect, at)
	case scope.Change:
		t.change(t.variable(effect.Name), effect, at)
	}
}

func (t *tracer) variable(name string) *variable {
	v := t.variables[name]
	if v == nil {
		v = &t.variableStore.Take(1)[0]
		v.name, v.supplied, v.latest = name, t.supplied(name), t.wiped[name]
		t.variables[name] = v
	}
	return v
}

func (t *tracer) reset(at place) {
	if at.certainty != Sure {
		return
	}
	if t.wiped == nil {
		t.wiped = map[string]*Write{}
	}
	for name, v := range t.variables {
		if v.definedAt > v.deletedAt {
			t.wiped[name] = &Write{Name: name, Cell: t.cell, Line: at.line, Kind: scope.Delete}
		}
	}
	t.variables, t.openAt = map[string]*variable{}, 0
}

func (t *tracer) use(v *variable, effect *scope.Effect, at place, aliased bool) {
	if effect.Is(scope.Lazy) || v.handlers > 0 {
		return
	}
	at.guarded = at.guarded || effect.Is(scope.Guarded)
	if at.via == "" {
		v.lastUse = effect.Flags
	}
	t.read(v, at)
	if v.value != nil && !aliased {
		t.follow(v, effect, at)
	}
}

func (t *tracer) read(v *variable, at place) {
	bound := v.definedAt > v.deletedAt
	if v.supplied && !bound {
		return
	}
	source, sourceAt := v.latest, v.writtenAt
	if bound && v.writtenAt > t.cellAt {
		source, sourceAt = v.incoming, v.incomingAt
		if v.definedAt > t.cellAt {
			// A conditional use is taken to be in the block of the conditional definition before it.
			if v.settledAt > t.cellAt || at.certainty != Sure || source == nil {
				return
			}
			at.certainty = Possible
		}
	}
	missing := !at.guarded && t.isUnbound(v)
	listed, since := &v.direct, t.cellAt
	if at.via != "" {
		listed, since = &v.indirect, t.callAt
	}
	if listed.at >= since {
		if earlier := &t.reads[listed.index]; earlier.Missing == missing {
			earlier.Postponed = earlier.Postponed && at.postponed
			if at.certainty < earlier.Certainty {
				earlier.Certainty, earlier.Line = at.certainty, at.line
			}
			return
		}
	}
	*listed = listing{t.clock, len(t.reads)}
	t.reads = append(t.reads, Read{
		Name: v.name, Via: at.via, Source: source, Line: at.line, Certainty: at.certainty,
		Missing: missing, Postponed: at.postponed, Obscured: t.openAt > sourceAt,
	})
}

// isUnbound reports whether nothing can have bound the name.
func (t *tracer) isUnbound(v *variable) bool {
	return v.definedAt <= v.deletedAt && !v.supplied && !v.escapes && t.openAt <= v.deletedAt && !t.lostTrack
}

func (t *tracer) define(v *variable, effects []scope.Effect, i int, at place) {
	effect := &effects[i]
	if effect.Is(scope.Temporary) {
		v.handlers++
		return
	}
	if effect.Is(scope.Augmented) && at.certainty != Sure && t.isUnbound(v) {
		return // "x += 1" either fails or does not run
	}
	if effect.Is(scope.Augmented) && v.value != nil && v.value.mayChangeInPlace() {
		t.changeAliases(v, effect, at)
	} else {
		t.bind(v, effects, i, at)
	}
	w := t.write(v, effect, scope.Define, at)
	w.Definition, w.Imported, w.Code = w, effect.Is(scope.Imported), effect.Body != nil
	v.definedAt = t.clock
	if at.certainty == Sure {
		w.Previous, w.floor, v.settledAt = nil, w, t.clock
	}
}

func (t *tracer) delete(v *variable, effect *scope.Effect, at place) {
	if effect.Is(scope.Temporary) {
		v.handlers = max(v.handlers-1, 0)
		return
	}
	w := t.write(v, effect, scope.Delete, at)
	if at.certainty == Sure {
		w.Previous, w.Definition, w.floor = nil, nil, nil
		v.value, v.deletedAt, v.settledAt, t.reboundAt = nil, t.clock, t.clock, t.clock
	}
}

func (t *tracer) change(v *variable, effect *scope.Effect, at place) {
	if v.definedAt <= v.deletedAt || v.handlers > 0 || effect.Is(scope.ByMethod) && v.latest.Imported {
		return
	}
	t.write(v, effect, scope.Change, at)
	t.changeAliases(v, effect, at)
}

func (t *tracer) changeAliases(v *variable, effect *scope.Effect, at place) {
	if v.value == nil {
		return
	}
	if effect.Is(scope.Augmented) {
		at.certainty = Possible // a number is rebound, a list is extended
	}
	for _, alias := range v.value.names {
		if alias != v && alias.value == v.value {
			t.write(alias, effect, scope.Change, at)
		}
	}
}

// write records a write that builds on the one before it.
func (t *tracer) write(v *variable, effect *scope.Effect, kind scope.Kind, at place) *Write {
	w := &t.memory.writes.Take(1)[0]
	*w = Write{Name: v.name, Via: at.via, From: effect.From, Previous: v.latest, Cell: t.cell, Line: at.line, Kind: kind, Certainty: at.certainty}
	if before := v.latest; before != nil {
		w.Definition, w.floor, w.Imported, w.Code = before.Definition, before.floor, before.Imported, before.Code
	}
	if v.writtenAt < t.cellAt {
		v.incoming, v.incomingAt = v.latest, v.writtenAt
	}
	v.latest, v.writtenAt = w, t.clock
	t.writes = append(t.writes, w)
	return w
}
