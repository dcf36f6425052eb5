package scope

import (
	"cmp"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// commands are the line magics and aliases, on any system, of IPython and common extensions.
var commands = setOf(`alias alias_magic autoawait autocall automagic autosave bookmark cat cd clear cls code_wrap colors conda config
	connect_info copy cp ddir debug dhist dirs doctest_mode echo ed edit env gui hist history killbgscripts ldir less lf lk ll load load_ext
	loadpy logoff logon logstart logstate logstop ls lsmagic lx macro magic mamba man matplotlib micromamba mkdir more mv notebook page
	pastebin pdb pdef pdoc pfile pinfo pinfo2 pip popd pprint precision prun psearch psource pushd pwd pycat pylab qtconsole quickref recall
	rehashx reload_ext ren rep rerun reset reset_selective rm rmdir run save sc set_env store subshell sx system tb time timeit unalias
	unload_ext uv who who_ls whos xdel xmode
	aimport autoreload lprun memit mprun tensorboard tensorflow_version watermark`)

func isCommand(word string) bool { return commands[word] }

func magicName(line string) string {
	return python.Token{Kind: python.LineMagic, Text: line}.Magic().Name
}

// command returns the word at a token if IPython would try it as a magic without its percent sign:
// it starts the only line of the cell, or of a cell magic's body, and is not assigned to.
func (p *parser) command(at int) string {
	if p.at(at) != identifier || p.at(at+1) == '=' || p.at(at+1) == ',' || p.at(at+1) == '.' && p.tokens[at+1].start == p.tokens[at].end {
		return ""
	}
	above, rest := strings.TrimSpace(p.source[:p.tokens[at].start]), p.source[p.tokens[at].start:]
	_, below, _ := strings.Cut(rest, "\n")
	lineAbove := strings.TrimSpace(above[strings.LastIndexByte(above, '\n')+1:])
	if strings.TrimSpace(below) == "" && (at == 0 && !strings.HasPrefix(above, "#") || strings.HasPrefix(lineAbove, "%%")) {
		return p.text(at)
	}
	return ""
}

// mayRun reports whether some IPython or host may accept the logical line that the parser failed in.
func (p *parser) mayRun(first, last int) bool {
	if p.at(first) == cellMagic || isCommand(p.command(first)) {
		return true
	}
	// On other hosts a first line such as "%sql" or "%spark.r" names the language of the cell.
	if name := magicName(p.text(0)); p.at(0) == lineMagic && name != "" && name[0] != '%' && (!isCommand(name) || p.dialect == python.Databricks) {
		return true
	}
	for i := first; i < last; i++ {
		if t := p.tokens[i]; t.symbol == constant && t.end-t.start > 1<<16 {
			return true // python.Omitted
		}
	}
	for i := range first {
		if p.at(i) == inert && strings.IndexAny(p.text(i), ",;/") == 0 && strings.ContainsAny(p.text(i), `"'(`) {
			return true // the quotes that an automatic call adds may open a string or leave a bracket open
		}
	}
	// A question is a call for help even if it holds an apostrophe, and the dots may be a pasted prompt.
	start := strings.LastIndexByte(p.source[:p.tokens[first].start], '\n') + 1
	line, _, _ := strings.Cut(p.source[start:], "\n")
	if line = strings.TrimSpace(line); p.at(first) != end && (strings.HasSuffix(line, "?") && !strings.HasSuffix(line, ")?") || strings.HasPrefix(line, "...") && line != "...") {
		return true
	}
	return first > 0 && p.hasUnevenMargin()
}

// hasUnevenMargin reports whether a line of code lacks the indentation of the first. Versions of
// IPython differ in what they then remove.
func (p *parser) hasUnevenMargin() bool {
	margin := ""
	for i := 0; p.at(i) != end; i++ {
		if i > 0 && p.at(i-1) != newline || p.at(i) == cellMagic || p.onlyLayoutFrom(i) {
			continue
		}
		before := p.source[:p.tokens[i].start]
		if before = before[strings.LastIndexByte(before, '\n')+1:]; !strings.HasPrefix(before, margin) {
			return true
		}
		if margin = cmp.Or(margin, before); margin == "" {
			break
		}
	}
	return false
}

// noteBadMagic remembers a line magic that is sure to be reached, and whose name no magic can have.
func (p *parser) noteBadMagic() {
	line := p.text(p.pos)
	if p.badMagic > 0 || p.peek() != lineMagic || !strings.HasPrefix(line, "%%") && !strings.HasPrefix(line, "% ") {
		return
	}
	if start := p.tokens[p.pos].start; start == 0 || p.source[start-1] == '\n' {
		p.badMagic = p.pos + 1
	}
}

// diagnoseMagics finds magics that are read here as they were meant, but that IPython refuses.
func (p *parser) diagnoseMagics() *SyntaxError {
	const notFirst = "a cell magic must be on the first line"
	switch first := p.tokens[0]; {
	case p.dialect == python.Databricks:
	case p.badMagic > 0 && strings.HasPrefix(p.text(p.badMagic-1), "%%"):
		return p.syntaxErrorAt(p.badMagic-1, notFirst)
	case p.badMagic > 0:
		return p.syntaxErrorAt(p.badMagic-1, "a space follows the `%` of a magic")
	case first.line == 1 || !strings.HasPrefix(strings.TrimSpace(p.source[:first.start]), "#"):
	case first.symbol == cellMagic && strings.HasPrefix(p.text(0), "%%"):
		found := p.syntaxErrorAt(0, notFirst+", even above comments")
		found.BelowComments = true
		return found
	case first.symbol == lineMagic && p.source[first.start] != '%':
		// Such a line fails unless it happens to be Python, as "ls -l" is.
		if name, line := magicName(p.text(0)), p.source[first.start:]; Read("0\n"+line, p.dialect).Malformed {
			return p.syntaxErrorAt(0, "`"+name+"` needs a `%` in a cell of several lines")
		}
	}
	return nil
}
