package python

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// bracket is an open bracket or f-string, or the statement itself. Positions are indexes of tokens.
type bracket struct {
	call      int // 1 + the index of the call that it opens, or 0
	within    int // the same for the innermost call around its content
	primary   int // where the operand that is being read starts
	argument  int // where the argument that is being read starts
	pending   int // the length of reader.pending when it opened
	lambdas   int // those whose parameters are being read
	generator bool
	template  bool
	joins     bool // it is a call that joins its arguments into a path
}

// span is the tokens of a call, from the start of its receiver to its closing bracket.
type span struct {
	call, start, end int
}

// expressions records the calls and strings of a statement. It keeps its own stack, so no nesting is too deep.
func (r *reader) expressions(tokens []Token) {
	r.brackets, r.pending, r.lastCall = append(r.brackets[:0], bracket{}), r.pending[:0], span{}
	previous := &Token{Kind: Newline}
	for i := range tokens {
		token, top := &tokens[i], &r.brackets[len(r.brackets)-1]
		switch token.Kind {
		case Name, Number:
			if !previous.Is(".") {
				top.primary = i
			}
			if previous.Kind == Name && !leadsStatement(previous.Text) {
				r.cell.Unparsed = true
			}
		case Keyword:
			switch token.Text {
			case "lambda":
				top.lambdas++
			case "for":
				top.generator = true
			}
		case String, TemplateStart:
			if !endsString(*previous) {
				top.primary = i
				r.literal(tokens[i:], *previous, top)
			}
			if token.Kind == TemplateStart {
				r.brackets = append(r.brackets, bracket{within: top.within, pending: len(r.pending), template: true})
			}
		case TemplateEnd:
			for done := false; !done && len(r.brackets) > 1; r.brackets = r.brackets[:len(r.brackets)-1] {
				inner := r.brackets[len(r.brackets)-1]
				done, r.pending = inner.template, r.pending[:inner.pending]
			}
		case Operator:
			r.punctuation(tokens, i)
		}
		previous = token
	}
}

// leadsStatement reports whether a name is a soft keyword, or a keyword of Python 2.
func leadsStatement(name string) bool {
	return name == "print" || name == "exec" || name == "match" || name == "case" || name == "type"
}

func (r *reader) punctuation(tokens []Token, i int) {
	top := &r.brackets[len(r.brackets)-1]
	if len(tokens[i].Text) > 1 {
		return
	}
	switch tokens[i].Text[0] {
	case '(', '[', '{':
		if i == 0 || !endsOperand(tokens[i-1]) {
			top.primary = i
		}
		inner := bracket{within: top.within, argument: i + 1, pending: len(r.pending)}
		if tokens[i].Text == "(" && r.call(tokens[:i]) {
			name := r.calls[len(r.calls)-1].Name
			inner.call, inner.within = len(r.calls), len(r.calls)
			inner.joins = name == "join" || strings.HasSuffix(name, "path.join") || name == "osp.join"
		}
		r.brackets = append(r.brackets, inner)
	case ')', ']', '}':
		if len(r.brackets) == 1 || top.template {
			return
		}
		if top.call > 0 {
			r.argument(tokens, top.argument, i)
			if start := len(r.arguments); len(r.pending) > top.pending {
				r.arguments = append(r.arguments, r.pending[top.pending:]...)
				r.calls[top.call-1].Arguments, r.pending = r.arguments[start:], r.pending[:top.pending]
			}
			r.lastCall = span{call: top.call, start: r.brackets[len(r.brackets)-2].primary, end: i + 1}
		}
		r.brackets = r.brackets[:len(r.brackets)-1]
	case ',':
		if top.call > 0 && top.lambdas == 0 && !top.generator {
			r.argument(tokens, top.argument, i)
			top.argument = i + 1
		}
	case ':':
		top.lambdas = max(top.lambdas-1, 0)
	}
}

func endsOperand(token Token) bool {
	return token.Kind == Name || endsString(token) || token.Is(")") || token.Is("]") || token.Is("}")
}

// call records a call, if tokens end with a callee that has a name.
func (r *reader) call(tokens []Token) bool {
	start := len(tokens) - 1
	if start < 0 || tokens[start].Kind != Name {
		return false
	}
	for start > 1 && tokens[start-1].Is(".") && tokens[start-2].Kind == Name {
		start -= 2
	}
	call := facts.Call{Line: int(tokens[len(tokens)-1].Line)}
	if start > 0 {
		switch before := tokens[start-1]; {
		case before.Is("def") || before.Is("class"):
			return false
		case before.Is("."):
			if start--; r.lastCall.end == start {
				call.Receiver = r.lastCall.call
			}
		}
	}
	call.Name = r.dotted(tokens[start:])
	r.calls = append(r.calls, call)
	return true
}

func (r *reader) argument(tokens []Token, start, end int) {
	if start == end {
		return
	}
	keyword := ""
	if end-start > 2 && tokens[start].Kind == Name && tokens[start+1].Is("=") {
		keyword = tokens[start].Text
		start += 2
	}
	value := r.value(tokens, start, end)
	value.Keyword = keyword
	r.pending = append(r.pending, value)
}

// value describes tokens[start:end], which expressions has just passed.
func (r *reader) value(tokens []Token, start, end int) facts.Value {
	if tokens = tokens[start:end]; len(tokens) == 0 {
		r.cell.Unparsed = true
		return facts.Value{}
	}
	value := facts.Value{Text: r.text(tokens)}
	switch first := tokens[0]; {
	case r.lastCall.start == start && r.lastCall.end == end:
		value.Call = r.lastCall.call
	case first.Is("*") || first.Is("**"):
		value.Kind = facts.Spread
	case len(tokens) == 1 && first.Kind == Number, len(tokens) == 2 && first.Is("-") && tokens[1].Kind == Number:
		value.Kind = facts.Number
	case len(tokens) == 1 && first.Text == "None":
		value.Kind = facts.Null
	case dottedLength(tokens) == len(tokens):
		value.Kind, value.Text = facts.Name, r.dotted(tokens)
	default:
		if len(tokens) > 2 && first.Is("(") && tokens[len(tokens)-1].Is(")") {
			tokens = tokens[1 : len(tokens)-1]
		}
		if !startsString(tokens[0]) || !endsString(tokens[len(tokens)-1]) {
			break
		}
		if text, template, count := joinStrings(tokens); count == len(tokens) {
			value.Kind, value.Text = facts.Text, text
			if template {
				value.Kind = facts.Template
			}
		}
	}
	return value
}

func (r *reader) literal(tokens []Token, previous Token, top *bracket) {
	text, template, _ := joinStrings(tokens)
	r.literals = append(r.literals, facts.String{
		Text: text, Line: int(tokens[0].Line), Template: template, Call: top.within,
		Follows: previous.Is("+") || previous.Is("+=") || top.joins && len(r.pending) > top.pending,
	})
}
