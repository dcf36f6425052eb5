package scope

import "slices"

// Kinds that never leave the parser.
const (
	declare   Kind = Reset + 1 + iota // a bare annotation, which makes a name local and binds nothing
	enclosing                         // a nonlocal statement, until a function is found to bind its name
)

// marks say what is known of an event's scope.
type marks uint8

const (
	global    marks = 1 << iota // no scope around it can claim the name
	inner                       // from an inner scope, so that it passes classes by
	escapes                     // a walrus, which passes comprehensions by
	inBody                      // it waits for a function to be called
	ungeneric                   // a default value, which does not see its function's type parameters
)

// event is an Effect whose name may yet turn out to be local.
type event struct {
	name      string
	body      *Body
	call      *Call
	line      int32
	statement int32
	attribute int32 // 1 + the index of a token
	method    int32 // 1 + an index of parser.methods
	flags     Flags
	keyword   uint16 // of an argument: how many tokens after the callee it stands
	kind      Kind
	position  uint8
	marks     marks
}

func (e *event) binds() bool {
	return e.marks&(global|inner) == 0 && (e.kind == Define || e.kind == Delete || e.kind == declare)
}

// record adds an event for the identifier at a token. The result is valid until the next one.
func (p *parser) record(kind Kind, at int, flags Flags) *event {
	return p.recordName(kind, p.name(at), p.tokens[at].line, flags)
}

func (p *parser) recordName(kind Kind, name string, line int32, flags Flags) *event {
	p.events = append(p.events, event{name: name, line: line, statement: p.statements, kind: kind, flags: flags})
	return &p.events[len(p.events)-1]
}

// recordGlobal is for what reaches the user's namespace from any scope, as magics do.
func (p *parser) recordGlobal(kind Kind, name string, at int, flags Flags) {
	p.recordName(kind, name, p.tokens[at].line, flags).marks = global
}

func (p *parser) open(cause string, at int) { p.recordGlobal(Open, cause, at, 0) }

// flag adds flags to the events from an index on.
func (p *parser) flag(from int, flags Flags) { flagAll(p.events[from:], flags) }

func flagAll(events []event, flags Flags) {
	for i := range events {
		if e := &events[i]; e.kind == Use {
			e.flags |= flags
		} else {
			e.flags |= flags &^ (Guarded | Lazy | Annotation)
		}
	}
}

// hoist moves the events from middle on in front of those from start on.
func (p *parser) hoist(start, middle int) {
	slices.Reverse(p.events[start:middle])
	slices.Reverse(p.events[middle:])
	slices.Reverse(p.events[start:])
}

// sift drops those events from an index on that keep refuses. It may change the others.
func (p *parser) sift(from int, keep func(*event) bool) {
	kept := from
	for i := from; i < len(p.events); i++ {
		if keep(&p.events[i]) {
			p.events[kept] = p.events[i]
			kept++
		}
	}
	p.events = p.events[:kept]
}

// export turns events into effects, each definition and change with its statement's uses so far.
func (p *parser) export(events []event) []Effect {
	if len(events) == 0 {
		return nil
	}
	effects := p.memory.effects.Take(len(events))[:0]
	var sources []string
	first, next := 0, 0 // where the statement starts in sources, and the first event not yet in them
	for i := range events {
		e := &events[i]
		if i > 0 && e.statement != events[i-1].statement {
			first, next = len(sources), i
		}
		if e.kind > Reset {
			continue
		}
		effects = append(effects, Effect{Name: e.name, Body: e.body, Call: e.call, Line: e.line, Kind: e.kind, Position: e.position, Flags: e.flags})
		effect := &effects[len(effects)-1]
		if e.attribute > 0 {
			effect.Attribute = p.text(int(e.attribute) - 1)
		}
		if e.keyword > 0 {
			effect.From = p.memory.names.Take(1)
			effect.From[0] = p.text(int(e.attribute) - 1 + int(e.keyword))
		}
		if e.kind != Define && e.kind != Change {
			continue
		}
		for ; next < i; next++ {
			if events[next].kind == Use {
				if sources == nil {
					sources = p.memory.names.Take(len(events) - next - 1)[:0]
				}
				sources = append(sources, events[next].name)
			}
		}
		if len(sources) > first {
			effect.From = slices.Clip(sources[first:])
		}
		if len(effect.From) != 1 {
			effect.Flags &^= Alias
		}
	}
	return effects
}

// nameSet is a set that needs no hashing while it is as small as most scopes are.
type nameSet struct {
	few  []string
	many map[string]bool
}

const fewNames = 32

func (s *nameSet) reset() { s.few, s.many = s.few[:0], nil }

func (s *nameSet) has(name string) bool { return slices.Contains(s.few, name) || s.many[name] }

func (s *nameSet) add(name string) {
	switch {
	case s.has(name):
	case len(s.few) < fewNames:
		s.few = append(s.few, name)
	case s.many == nil:
		s.many = map[string]bool{name: true}
	default:
		s.many[name] = true
	}
}
