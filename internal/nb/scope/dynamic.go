package scope

import "strings"

var (
	// readsOnly are the functions that leave a namespace as it is when they are given one.
	readsOnly = setOf("eval print len list set dict sorted tuple display sqldf timeit repeat Timer format_map")
	// readingMethods are those of a namespace that leave it as it is.
	readingMethods = setOf("get keys values items copy")
)

// noteCall records the calls that reach the namespace by other means than a name. The call's
// primary starts at first, and its arguments have just been read.
func (p *parser) noteCall(first, callee int, arguments callArguments) {
	plain := first == callee
	switch name := p.text(callee); name {
	case "globals", "locals", "vars", "dir":
		if plain && p.pos == callee+3 {
			p.probes++
			if name == "globals" || name != "dir" && p.frame.kind == moduleFrame {
				p.noteNamespace(callee)
			}
		}
	case "exec", "execfile", "runfile":
		// A namespace that is passed has been noted by itself, if it is ours.
		if plain && arguments.positional < 2 {
			p.open(name, callee)
		}
	case "restartPython":
		p.recordGlobal(Reset, "restartPython()", callee, 0)
	case "setattr":
		if plain && p.isModule(callee+2) {
			p.open("setattr", callee)
		}
	case "var":
		// SymPy's, which defines the symbols that it is given as text.
		if module := p.text(first); p.at(callee+2) == text && (plain || first+2 == callee && (strings.HasPrefix(module, "sy") || module == "sp")) {
			p.open("var()", callee)
		}
	case "init_session", "load_session", "run_cell", "run_cell_magic", "safe_execfile":
		p.open(name+"()", callee)
	case "run_line_magic", "magic":
		magic, _, _ := strings.Cut(strings.Trim(p.text(callee+2), `u"'%`), " ")
		if !plain && !bindsNothing[magic] {
			p.open(name+"()", callee)
		}
	case "push", "ex":
		if shell := p.text(first); !plain && (shell == "get_ipython" || shell == "ip" || shell == "ipython" || shell == "shell") {
			p.open(name+"()", callee)
		}
	}
}

func (p *parser) noteAttribute(attribute int) {
	switch name := p.text(attribute); name {
	case "user_ns", "user_global_ns", "f_globals":
		p.open(name, attribute)
	case "__dict__":
		if before := attribute - 2; p.isModule(before) || before >= 5 && p.isModule(before-5) {
			p.open(name, attribute)
		}
	}
}

// noteNamespace judges a call such as globals() by what is done with its result. Unless that only
// reads it, any name may be defined through it.
func (p *parser) noteNamespace(callee int) {
	before := newline
	if callee > 0 {
		before = p.at(callee - 1)
	}
	switch {
	case p.peek() == '[': // store sees to an item that is assigned
	case p.peek() == '.':
		if method := p.text(p.pos + 1); method == "clear" || method == "pop" {
			p.changeNamespace(callee, Delete)
		} else if !readingMethods[method] {
			p.changeNamespace(callee, Define)
		}
	case before == kwIn || before == doubleStar || before == '%':
	case before == newline && p.peek() == newline:
	case !readsOnly[p.enclosingCallee(callee)]:
		p.changeNamespace(callee, Define)
	}
}

// enclosingCallee returns the name before the bracket around a token, if that is near.
func (p *parser) enclosingCallee(at int) string {
	for i := at - 1; i > max(at-64, 0); i-- {
		if int(p.tokens[i].closer) > at {
			return p.text(i - 1)
		}
	}
	return ""
}

// isNamespace reports whether the target in the tokens from first to stop is a global name by
// another route: globals()[name], or an attribute of the main module or the builtins.
func (p *parser) isNamespace(first, stop int) bool {
	if name := p.text(first); name == "globals" || (name == "locals" || name == "vars") && p.frame.kind == moduleFrame {
		return p.at(first+1) == '(' && p.at(first+2) == ')' && p.after(first+3) == stop
	}
	return p.isModule(first)
}

// isModule reports whether the main module or the builtins are named from a token on.
func (p *parser) isModule(first int) bool {
	switch p.text(first) {
	case "builtins", "__builtins__", "__builtin__", "__main__":
		return true
	case "sys":
		return first+4 < len(p.tokens) && p.text(first+2) == "modules" &&
			(p.text(first+4) == "__name__" || strings.Contains(p.text(first+4), "__main__"))
	}
	return false
}

func (p *parser) changeNamespace(at int, kind Kind) {
	cause := p.text(at)
	if p.at(at+1) == '(' {
		cause += "()"
	}
	if kind == Delete {
		p.recordGlobal(Reset, cause, at, Conditional)
	} else {
		p.open(cause, at)
	}
}
