package python

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// block is an indented body, or the rest of a line after a header's colon.
type block struct {
	header   bool // some header opened it
	local    bool // it is within a function or class
	optional bool // imports within it may fail or be skipped
	guarded  bool // its own header makes it optional, and so the branches that follow it
	isTry    bool
	imports  int // how many imports came before it
}

func (r *reader) enter() {
	outer := r.blocks[len(r.blocks)-1]
	r.opened.local = r.opened.local || outer.local
	r.opened.optional = r.opened.guarded || outer.optional
	r.blocks = append(r.blocks, r.opened)
	r.opened = block{}
}

func (r *reader) leave() {
	last := len(r.blocks) - 1
	r.closed, r.blocks = r.blocks[last], r.blocks[:last]
}

// statements reads a logical line: perhaps a header, then statements between semicolons.
func (r *reader) statements(tokens []Token) {
	if len(tokens) == 0 {
		return
	}
	r.opened = block{}
	if tokens[len(tokens)-1].Is(":") || opensBlock(tokens[0]) {
		colon := indexOutside(tokens, ":")
		if colon <= 0 {
			r.cell.Unparsed = true
			r.expressions(tokens)
			return
		}
		r.header(tokens[:colon])
		if tokens = tokens[colon+1:]; len(tokens) == 0 {
			return
		}
		r.enter()
		defer r.leave()
	}
	if !strings.Contains(r.text(tokens), ";") {
		r.statement(tokens)
		return
	}
	for len(tokens) > 0 {
		end := indexOutside(tokens, ";")
		if end < 0 {
			r.statement(tokens)
			return
		}
		if end > 0 {
			r.statement(tokens[:end])
		}
		tokens = tokens[end+1:]
	}
}

func opensBlock(token Token) bool {
	switch token.Text {
	case "if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async":
		return true
	}
	return false
}

// indexOutside finds an operator outside brackets and the parameters of lambdas, or returns -1.
func indexOutside(tokens []Token, operator string) int {
	depth, lambdas := 0, 0
	for i := range tokens {
		token := &tokens[i]
		if token.Kind != Operator {
			if depth == 0 && token.Kind == Keyword && token.Text == "lambda" {
				lambdas++
			}
			continue
		}
		switch c := token.Text[0]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case depth > 0:
		case lambdas > 0:
			if token.Text == ":" {
				lambdas--
			}
		case token.Text == operator:
			return i
		}
	}
	return -1
}

func (r *reader) header(tokens []Token) {
	r.expressions(tokens)
	if len(tokens) > 1 && tokens[0].Is("async") {
		tokens = tokens[1:]
	}
	previous := r.closed
	r.closed = block{}
	r.opened = block{header: true, imports: len(r.cell.Imports)}
	switch tokens[0].Text {
	case "def", "class":
		r.opened.local = true
		if len(tokens) > 1 && !r.blocks[len(r.blocks)-1].local {
			r.cell.Definitions = append(r.cell.Definitions, facts.Definition{Name: tokens[1].Text, Line: int(tokens[1].Line)})
		}
	case "try":
		r.opened.isTry = true
	case "except":
		r.opened.guarded = len(tokens) == 1 || namesImportError(tokens)
		if !previous.isTry {
			break
		}
		if !r.opened.guarded {
			r.opened.isTry, r.opened.imports = true, previous.imports // a later clause may yet catch it
			break
		}
		for i := previous.imports; i < len(r.cell.Imports); i++ {
			r.cell.Imports[i].Optional = true
		}
	case "with":
		r.opened.guarded = namesImportError(tokens)
	case "if":
		r.opened.guarded = testsEnvironment(tokens)
	case "elif", "else":
		r.opened.guarded = previous.guarded || testsEnvironment(tokens)
	}
}

func namesImportError(tokens []Token) bool {
	for _, token := range tokens {
		switch token.Text {
		case "ImportError", "ModuleNotFoundError", "Exception", "BaseException":
			return true
		}
	}
	return false
}

// testsEnvironment reports whether a condition asks where the code is running.
func testsEnvironment(tokens []Token) bool {
	for _, token := range tokens {
		switch token.Text {
		case "TYPE_CHECKING", "modules", "find_spec", "version_info", "platform":
			return true
		}
		if word := strings.ToLower(token.Text); strings.Contains(word, "colab") || strings.Contains(word, "kaggle") {
			return true
		}
	}
	return false
}

func (r *reader) statement(tokens []Token) {
	switch first := tokens[0]; {
	case first.Is("import"):
		r.importStatement(tokens[1:])
		return
	case first.Is("from"):
		r.fromStatement(tokens)
		return
	case first.Kind == String && (len(tokens) == 1 || tokens[1].Kind == String && indexOutside(tokens, "%") < 0 && endsString(tokens[len(tokens)-1])):
		return // a docstring, or code that was put out of use
	}
	r.expressions(tokens)

	value := 0
	for strings.Contains(r.source[tokens[value].Offset:tokens[len(tokens)-1].End()], "=") {
		next := indexOutside(tokens[value:], "=")
		if next < 0 {
			break
		}
		if value += next + 1; value == len(tokens) {
			break
		}
	}
	if value == 0 {
		return
	}
	assigned := r.value(tokens, value, len(tokens))
	for targets := tokens[:value]; len(targets) > 0; {
		end := indexOutside(targets, "=")
		r.assign(targets[:end], assigned)
		targets = targets[end+1:]
	}
}

// assign records the plain names of a target, which may be annotated or a list of targets.
func (r *reader) assign(target []Token, value facts.Value) {
	if len(target) > 1 && target[1].Is(":") {
		target = target[:1]
	}
	for len(target) > 0 {
		end := indexOutside(target, ",")
		if end < 0 {
			end = len(target)
		} else {
			value = facts.Value{Text: value.Text}
		}
		if end == 1 && target[0].Kind == Name {
			r.assignments = append(r.assignments, facts.Assignment{
				Name: target[0].Text, Value: value, Line: int(target[0].Line), Local: r.blocks[len(r.blocks)-1].local,
			})
		}
		target = target[min(end+1, len(target)):]
	}
}
