package scope

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// bindsNothing are the magics that leave the namespace alone. One that is not known opens it.
var bindsNothing = setOf(`alias alias_magic autoawait autocall automagic autoreload autosave bookmark cat cd clear cls colors
	conda config connect_info cp dhist dirs doctest_mode env gui hist history killbgscripts ldir less lf lk ll load_ext
	logoff logon logstart logstate logstop ls lsmagic lx magic mamba man matplotlib micromamba mkdir more mv notebook page
	pastebin pdb pdef pdoc pfile pinfo pinfo2 pip popd pprint precision psearch psource pushd pwd pycat qtconsole quickref
	reload_ext rehashx rm rmdir save set_env sx system tb unalias unload_ext uv who who_ls whos xmode
	tensorflow_version tensorboard watermark version_information install_ext sqlcmd sqlplot
	html HTML javascript js latex markdown svg SVG writefile file shell ! md md-sandbox fs scala r skip dot mermaid`)

// scriptMagics run another program, and can keep its output in variables.
var scriptMagics = setOf("bash sh zsh script python python2 python3 pypy perl ruby cmd")

// magic is a magic's line and any body that is not Python.
type magic struct {
	python.Magic
	at   int // its token
	cell bool
	body string
}

func (p *parser) readMagic(kind python.Kind) magic {
	m := magic{Magic: python.Token{Kind: kind, Text: p.text(p.pos)}.Magic(), at: p.pos, cell: kind == python.CellMagic}
	if p.pos++; p.accept(magicBody) {
		m.body = p.text(p.pos - 1)
	}
	return m
}

// escape reads a line of IPython's own syntax up to its newline. It may be an assigned value.
func (p *parser) escape(assigned bool) {
	switch at := p.pos; p.peek() {
	case inert:
		p.check(leadingName(p.text(at)) == "" || !strings.HasSuffix(p.text(at), ")?"), at, "`?` follows a call")
		p.pos++
	case shellLine:
		p.pos++
		p.expansions(p.text(at), at)
	default:
		m := p.readMagic(python.LineMagic)
		if p.text(at)[0] != '%' {
			p.recordGlobal(Use, m.Name, at, Guarded) // a variable hides the magic of its name
		}
		if m.Runs != python.RunsPython {
			p.otherMagic(m)
		} else if p.peek() != newline {
			p.magicStatement(m, assigned)
		}
	}
}

// magicStatement reads the Python after a line magic. An error there is only met when the magic runs.
func (p *parser) magicStatement(m magic, assigned bool) {
	last, before := p.lineEnd(p.pos), *p
	parsed := p.attempt(func() {
		p.timed(m, p.statement)
		p.require(p.pos == last+1)
	})
	if !parsed {
		p.events, p.parameters = p.events[:len(before.events)], p.parameters[:len(before.parameters)]
		p.frame, p.class, p.methods, p.depth, p.calls = before.frame, before.class, before.methods, before.depth, before.calls
		p.open("%"+m.Name, m.at)
	}
	for i := len(before.events); assigned && i < len(p.events); i++ {
		p.events[i].statement = p.statements
	}
	p.pos = last
}

// timed reads the code that a magic runs. Only %timeit gives it a scope of its own.
func (p *parser) timed(m magic, read func()) {
	if m.Name != "timeit" {
		read()
		return
	}
	outer := p.enter(functionFrame)
	read()
	p.leaveFunction(outer)
	p.defineAll(m, optionValues(m.Argument, "-v"))
}

func (p *parser) cellMagic() {
	m := p.readMagic(python.CellMagic)
	if m.Runs != python.RunsPython {
		p.otherMagic(m)
		p.expect(newline)
		return
	}
	p.timed(m, func() {
		p.accept(newline)
		p.module()
	})
	if m.Name == "capture" {
		p.statements++
		p.defineAll(m, operands(m.Argument))
	}
}

// otherMagic records what a magic does whose argument and body are not Python.
func (p *parser) otherMagic(m magic) {
	p.expansions(m.Argument, m.at)
	switch name := m.Name; {
	case name == "load_ext" && strings.HasPrefix(m.Argument, "kedro"):
		p.openMagic(m)
	case bindsNothing[name]:
	case scriptMagics[name]:
		p.defineAll(m, optionValues(m.Argument, "--out", "--err", "--proc"))
	case name == "store":
		p.storeMagic(m)
	case name == "xdel":
		for _, word := range operands(m.Argument) {
			p.recordGlobal(Delete, word, m.at, 0)
		}
	case name == "reset" || name == "reset_selective":
		p.resetMagic(m)
	case name == "restart_python":
		p.recordGlobal(Reset, "%restart_python", m.at, 0)
	case name == "aimport":
		for _, module := range strings.FieldsFunc(m.Argument, isListSeparator) {
			if module, _, _ = strings.Cut(module, "."); isName(module) {
				p.recordGlobal(Define, module, m.at, Imported)
			}
		}
	case name == "sc":
		if target, _, ok := strings.Cut(m.Argument, "="); ok {
			p.defineAll(m, operands(target))
		}
	case name == "R" || name == "octave":
		p.useAll(m, optionValues(m.Argument, "-i", "--input"))
		p.defineAll(m, optionValues(m.Argument, "-o", "--output"))
	case name == "Rpush" || name == "octave_push":
		p.useAll(m, operands(m.Argument))
	case name == "Rpull" || name == "octave_pull":
		p.defineAll(m, operands(m.Argument))
	case name == "Rget" || name == "Rdevice":
	case name == "sql":
		p.sqlMagic(m)
	case name == "bigquery":
		p.bigQueryMagic(m)
	default:
		p.openMagic(m)
	}
}

func (p *parser) openMagic(m magic) {
	if strings.HasPrefix(p.text(m.at), "%%") {
		p.open("%%"+strings.TrimPrefix(m.Name, "%"), m.at)
	} else {
		p.open("%"+m.Name, m.at)
	}
}

// defineAll defines those words that are names. One that IPython expands first could be any.
func (p *parser) defineAll(m magic, words []string) {
	for _, word := range words {
		if isName(word) {
			p.recordGlobal(Define, word, m.at, 0)
		} else if strings.ContainsAny(word, "${") {
			p.openMagic(m)
		}
	}
}

// useAll uses the variables that a magic is given, as "name" or "other=name".
func (p *parser) useAll(m magic, words []string) {
	for _, word := range words {
		if word = word[strings.IndexByte(word, '=')+1:]; isName(word) {
			p.recordName(Use, word, p.tokens[m.at].line, 0)
		}
	}
}

func (p *parser) storeMagic(m magic) {
	names := operands(m.Argument)
	switch {
	case strings.HasPrefix(m.Argument, "-r") && len(names) == 0:
		p.openMagic(m)
	case strings.HasPrefix(m.Argument, "-r"):
		p.defineAll(m, names)
	case !strings.HasPrefix(m.Argument, "-"):
		stored, _, _ := strings.Cut(m.Argument, ">")
		for _, name := range operands(stored) {
			if isName(name) {
				p.recordGlobal(Use, name, m.at, Guarded) // it may be an alias
			}
		}
	}
}

func (p *parser) resetMagic(m magic) {
	switch {
	case m.Name == "reset" && len(operands(m.Argument)) > 0: // only histories or arrays
		if strings.Contains(m.Argument, "array") {
			p.recordGlobal(Reset, "%reset", m.at, Conditional)
		}
	case m.Name == "reset" && strings.Contains(m.Argument, "f"):
		p.recordGlobal(Reset, "%reset", m.at, 0)
	default: // it takes a pattern, or asks first
		p.recordGlobal(Reset, "%"+m.Name, m.at, Conditional)
	}
}

func (p *parser) sqlMagic(m magic) {
	p.expansions(m.body, m.at+1)
	query := m.Argument + "\n" + m.body
	for rest, found := query, true; found; {
		if _, rest, found = strings.Cut(rest, ":"); found && leadingName(rest) != "" {
			p.recordGlobal(Use, leadingName(rest), m.at, Guarded)
		}
	}
	for _, name := range optionValues(m.Argument, "-p", "--persist", "--persist-replace", "--append") {
		if isName(name) {
			p.recordGlobal(Use, name, m.at, Guarded)
		}
	}
	// The variable comes first, after any connection and options. Further on "<<" is SQL's own.
	if before, _, ok := strings.Cut(query, "<<"); ok && !strings.Contains(strings.ToLower(before), "select ") {
		if words := strings.Fields(strings.TrimRight(before, "= ")); len(words) > 0 {
			p.defineAll(m, words[len(words)-1:])
		}
	}
	if m.cell && p.dialect == python.Databricks {
		p.recordGlobal(Define, "_sqldf", m.at, 0)
	}
}

// bigQueryMagic defines its one operand, which may come before or after the options.
func (p *parser) bigQueryMagic(m magic) {
	words := strings.Fields(m.Argument)
	for i, word := range words {
		if i == 0 || !strings.HasPrefix(words[i-1], "-") || strings.Contains(words[i-1], "=") || isBigQuerySwitch(words[i-1]) {
			if isName(word) {
				p.recordGlobal(Define, word, m.at, 0)
			}
		}
	}
}

func isBigQuerySwitch(option string) bool {
	return strings.HasPrefix(option, "--use_") || option == "--verbose" || option == "--dry_run" || option == "--no_query_cache"
}
