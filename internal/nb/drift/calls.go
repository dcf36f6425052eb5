package drift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// maxPlaces bounds the variables that one value is taken to come from.
const maxPlaces = 8

// place is the global variable that a value is, or lies in.
type place struct {
	name   string
	bound  *step // what had bound the name, if that matters: another binding is another object
	part   bool
	unsure bool // the value may be a copy
}

// frame is a call of the notebook's own code.
type frame struct {
	locals map[string][]place
	class  *object // that has the method
	self   []place
}

// invocation is a function with what its parameters stand for.
type invocation struct {
	body   *scope.Body
	locals string
}

// placesOf returns what a name stands for, in a call or, with nil, in a cell's own code.
func (m *machine) placesOf(name string, in *frame) []place {
	if in != nil {
		if places, local := in.locals[name]; local {
			return places
		}
	}
	if b, bound := m.names[name]; bound && !b.object.imported && (b.object.body == nil || b.object.instance || b.object.body.Class) {
		return []place{{name: name, bound: b.step}}
	}
	return nil
}

// partsOf returns the places of an item or attribute of a value.
func (m *machine) partsOf(places []place, unsure bool) []place {
	places = slices.Clone(places[:min(len(places), maxPlaces)])
	for i := range places {
		p := &places[i]
		b := m.names[p.name]
		p.part, p.unsure = true, p.unsure || unsure || !containerTypes[m.types[p.name]] && (b.object == nil || b.object.body == nil)
	}
	return places
}

func (m *machine) operand(o scope.Operand, in *frame) []place {
	places := m.placesOf(o.Name, in)
	if o.Part || o.Starred {
		places = m.partsOf(places, false)
	}
	for _, name := range o.Among {
		places = slices.Concat(places, m.partsOf(m.placesOf(name, in), true))
	}
	return places
}

// sourcesOf returns the places that a definition takes its value from, if it makes no new one.
func (m *machine) sourcesOf(e *scope.Effect, in *frame) (places []place) {
	switch {
	case len(e.From) == 0:
	case e.Is(scope.Alias):
		return m.placesOf(e.From[0], in)
	case e.Is(scope.Part):
		return m.partsOf(m.placesOf(e.From[0], in), false)
	case e.Is(scope.Element):
		computed := false // as by a function that copies
		for _, name := range e.From {
			found := m.placesOf(name, in)
			_, bound := m.names[name]
			places, computed = append(places, found...), computed || bound && found == nil
		}
		return m.partsOf(places, computed || len(places) > 1)
	}
	return places
}

// describe adds what a definition says of a new object.
func (m *machine) describe(o *object, e *scope.Effect) {
	o.foreign = o.imported && isForeign(m.now.text)
	if e.Is(scope.Part | scope.Element) {
		o.within = m.sourcesOf(e, nil)
	}
	for _, name := range e.From {
		if base := m.names[name].object; e.Body != nil && e.Body.Class && o.base == nil && base != nil && base.body != nil && base.body.Class && !base.instance {
			o.base = base
		}
	}
}

// changeAt changes a variable, and those that it is a part of. If that is unsure, by is the suspect.
func (m *machine) changeAt(at place, by string) {
	for queue, i := []place{at}, 0; i < min(len(queue), maxPlaces); i++ {
		p := queue[i]
		b, bound := m.names[p.name]
		if !bound || p.bound != nil && p.bound != b.step {
			continue
		}
		if p.unsure {
			m.suspect(p.name, by)
		} else {
			m.change(p.name)
		}
		for _, whole := range b.object.within {
			whole.unsure = whole.unsure || p.unsure
			queue = append(queue, whole)
		}
	}
}

// suspect notes a change that may not have happened. Only the replay that fears the worst makes it.
func (m *machine) suspect(name, by string) {
	if kind := m.types[name]; immutable[kind] || kind == "range" || kind == "NoneType" || kind == "type" {
		return
	}
	if m.suspects[name] = by; m.fearsWorst {
		m.change(name)
	}
}

func (m *machine) suspectAll(places []place, by string) {
	for _, p := range places {
		p.unsure = true
		m.changeAt(p, by)
	}
}

// invoke applies what a call does to its receiver and arguments.
func (m *machine) invoke(c *scope.Call, in *frame, depth int) {
	body, callee := m.resolve(c, in)
	if body == nil {
		m.invokeUnknown(c, in)
		return
	}
	parameters := body.Parameters
	for _, name := range parameters {
		callee.locals[name] = nil
	}
	if callee.class != nil && !body.Static && len(parameters) > 0 && (callee.self == nil || parameters[0] == "cls" || !m.isClass(callee.self)) {
		callee.locals[parameters[0]], parameters = callee.self, parameters[1:]
	}
	for i, argument := range c.Arguments {
		switch places := m.operand(argument, in); {
		case argument.Keyword != "" && slices.Contains(parameters, argument.Keyword):
			callee.locals[argument.Keyword] = places
		case argument.Keyword == "" && i < len(parameters) && !slices.ContainsFunc(c.Arguments[:i+1], func(o scope.Operand) bool { return o.Starred }):
			callee.locals[parameters[i]] = places
		case changesSomething(body):
			m.suspectAll(places, nameOf(c))
		}
	}
	key := invocation{body: body}
	for _, name := range slices.Sorted(maps.Keys(callee.locals)) {
		for _, p := range callee.locals[name] {
			key.locals += fmt.Sprintln(name, p.name, p.part, p.unsure)
		}
	}
	if m.invoked[key] || !m.mayGoOn(depth) {
		return
	}
	m.invoked[key], m.budget, m.work = true, m.budget-len(body.Locals), m.work+len(body.Locals)
	if !m.followed[call{body, true, true}] { // a method that is inherited, or called through self
		m.enter(call{body: body, writes: true}, depth)
	}
	for i := range body.Locals {
		m.applyLocal(&body.Locals[i], callee, nameOf(c), depth)
	}
}

func (m *machine) applyLocal(e *scope.Effect, in *frame, by string, depth int) {
	switch held := in.locals[e.Name]; {
	case e.Kind == scope.Invoke:
		m.invoke(e.Call, in, depth+1)
	case e.Kind == scope.Change:
		for _, p := range held {
			if !p.part && !p.unsure {
				m.forgetFit(p.name, e.Attribute)
			}
			if !m.returnsCopy(p.name, e.Attribute) {
				m.changeAt(p, by)
			}
		}
	case e.Is(scope.Augmented):
		for _, p := range held {
			if kind := m.types[p.name]; !p.part && kind != "" && !immutable[kind] {
				m.changeAt(p, by)
			}
		}
	default:
		places := m.sourcesOf(e, in)
		if places == nil && e.Is(scope.Conditional) && !e.Is(scope.Element) { // as in "if copy: df = df.copy()"
			places = slices.Clone(held)
			for i := range places {
				places[i].unsure = true
			}
		}
		in.locals[e.Name] = places
	}
}

func (m *machine) isClass(places []place) bool {
	o := m.names[places[0].name].object
	return o != nil && !o.instance
}

// resolve returns the notebook's own code that a call runs, or nil.
func (m *machine) resolve(c *scope.Call, in *frame) (*scope.Body, *frame) {
	callee, name := &frame{locals: map[string][]place{}}, c.Method
	var target *object
	_, local := in.local(c.Receiver.Name)
	switch places := m.placesOf(c.Receiver.Name, in); {
	case c.Receiver.Part:
	case c.Receiver.Name == "super" && in != nil && in.class != nil:
		target, callee.self = in.class.base, in.self
	case len(places) == 1 && !places[0].part:
		target, callee.self = m.names[places[0].name].object, places
	case local && places == nil && c.Receiver.Name == "self" && in.class != nil: // of an object that is being made
		target = in.class
	case !local:
		target = m.names[c.Receiver.Name].object
	}
	switch {
	case target == nil || target.body == nil || !target.body.Class && name != "":
		return nil, nil
	case !target.body.Class:
		return target.body, callee
	case name == "" && target.instance:
		name = "__call__"
	case name == "":
		name, callee.self = "__init__", nil
	}
	for callee.class = target; callee.class != nil; callee.class = callee.class.base {
		if body := method(callee.class.body, name); body != nil {
			return body, callee
		}
	}
	return nil, nil
}

func (f *frame) local(name string) (places []place, found bool) {
	if f != nil {
		places, found = f.locals[name]
	}
	return places, found
}

// invokeUnknown suspects code that the notebook does not have of changing what it is given.
func (m *machine) invokeUnknown(c *scope.Call, in *frame) {
	_, local := in.local(c.Receiver.Name)
	target, receiver := m.names[c.Receiver.Name].object, m.operand(c.Receiver, in)
	changesArguments := local && c.Method == "" || !local && target != nil && target.foreign || target == nil && c.Receiver.Name == "next"
	for _, argument := range c.Arguments { // as in map(tax, carts)
		if o := m.names[argument.Name].object; o != nil && o.body != nil && !o.body.Class && changesSomething(o.body) {
			changesArguments = true
			m.suspectAll(receiver, argument.Name+"()")
		}
	}
	if onlyLooks(c.Method) || slices.Contains(fitMethods, c.Method) { // package scope knows a fit
		return
	}
	for _, p := range receiver {
		if c.Discarded && (p.part && !p.unsure || !knownTypes[m.types[p.name]]) {
			m.suspectAll([]place{p}, nameOf(c))
		}
	}
	for _, argument := range c.Arguments {
		if changesArguments {
			m.suspectAll(m.operand(argument, in), nameOf(c))
		}
	}
}

// changesSomething reports whether a function changes one of its parameters directly.
func changesSomething(body *scope.Body) bool {
	return slices.ContainsFunc(body.Locals, func(e scope.Effect) bool { return e.Kind == scope.Change && slices.Contains(body.Parameters, e.Name) })
}

func nameOf(c *scope.Call) string { return cmp.Or(c.Method, c.Receiver.Name, "a call") + "()" }
