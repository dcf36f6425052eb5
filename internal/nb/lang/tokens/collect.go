package tokens

import "github.com/kerneltap/kerneltap/internal/nb/facts"

// maxDepth bounds nesting, and with it the number of arguments whose text can hold any one byte.
const maxDepth = 100

// Dialect is what differs between the languages.
type Dialect struct {
	// Joins reports whether a function appends its later arguments to its first.
	Joins func(function string) bool
	// Concatenation is the operator that joins strings, if there is one.
	Concatenation string
	// Member is the operator that selects a member.
	Member string
	// Pipes reports whether an operator passes its left side as the first argument of the call on its right.
	Pipes func(operator string) bool
}

// group is an open bracket.
type group struct {
	bracket   byte
	call      int // 1 + the index of the innermost call; 0 for none
	isCall    bool
	joins     bool
	follows   bool // the whole group is appended to something
	start     int  // the index of the bracket
	itemStart int  // the first token of the argument in hand
}

type collector struct {
	*Scanner
	Dialect
	groups []group
	closed group // the latest to be closed
	// awaited holds, by the index of its first token, each assignment whose value may turn out to be one call.
	awaited map[int]int
}

// Collect adds the calls, strings and assignments of the tokens to the Scanner's Cell.
func (s *Scanner) Collect(dialect Dialect) {
	c := collector{Scanner: s, Dialect: dialect, awaited: map[int]int{}, groups: append(make([]group, 0, 8), group{bracket: '{'})}
	for i, token := range s.Tokens {
		top := &c.groups[len(c.groups)-1]
		switch token.Kind {
		case Open:
			if len(c.groups) > maxDepth {
				s.Cell.Unparsed = true
				return
			}
			c.open(i, top)
		case Comma, Semicolon:
			c.endArgument(i, top)
		case Close:
			if len(c.groups) == 1 || !isPair(top.bracket, token.Text[0]) {
				s.Cell.Unparsed = true
				continue
			}
			c.endArgument(i, top)
			if assignment, ok := c.awaited[top.start-1]; ok && top.isCall && endsStatement(c.Token(i+1)) {
				s.Cell.Assignments[assignment].Value.Call = top.call
			}
			c.closed, c.groups = *top, c.groups[:len(c.groups)-1]
		case Text, Template:
			s.Cell.Strings = append(s.Cell.Strings, facts.String{
				Text: token.Text, Line: token.Line, Template: token.Kind == Template, Call: top.call, Follows: c.follows(i, top),
			})
		case Operator:
			c.assignment(i, top)
		}
	}
	s.Cell.Unparsed = s.Cell.Unparsed || len(c.groups) > 1
}

func isPair(opener, closer byte) bool {
	return opener == '(' && closer == ')' || opener == '[' && closer == ']' || opener == '{' && closer == '}'
}

// before returns the index of the last token before i that is not a line break.
func (c *collector) before(i int) int {
	for i--; i >= 0 && c.Tokens[i].Kind == Newline; {
		i--
	}
	return i
}

func (c *collector) follows(i int, top *group) bool {
	return top.follows || top.joins && len(c.Cell.Calls[top.call-1].Arguments) > 0 ||
		c.Token(c.before(i)).Is(Operator, c.Concatenation)
}

func (c *collector) open(i int, top *group) {
	opened := group{bracket: c.Tokens[i].Text[0], call: top.call, start: i, itemStart: i + 1}
	callee := c.Token(i - 1)
	if opened.bracket == '(' && callee.Kind == Name && !c.Token(i-2).Is(Keyword, "function") {
		call := facts.Call{Name: callee.Text, Line: callee.Line}
		previous := c.before(i - 1)
		if operator := c.Token(previous); operator.Is(Operator, c.Member) {
			call.Name = "." + call.Name
		} else if operator.Kind == Operator && c.Pipes != nil && c.Pipes(operator.Text) {
			call.Arguments = []facts.Value{{}}
		}
		opened.follows = c.follows(i-1, top)
		c.Cell.Calls = append(c.Cell.Calls, call)
		opened.call, opened.isCall, opened.joins = len(c.Cell.Calls), true, c.Joins(call.Name)
	}
	c.groups = append(c.groups, opened)
}

func (c *collector) endArgument(end int, top *group) {
	start := top.itemStart
	top.itemStart = end + 1
	if !top.isCall {
		return
	}
	for start < end && c.Tokens[start].Kind == Newline {
		start++
	}
	if end = c.before(end) + 1; start >= end {
		return
	}
	keyword := ""
	if end-start > 2 && c.Tokens[start+1].Is(Operator, "=") {
		keyword = c.Tokens[start].Text
		for start += 2; c.Tokens[start].Kind == Newline; {
			start++
		}
	}
	value := c.value(start, end)
	value.Keyword = keyword
	call := &c.Cell.Calls[top.call-1]
	call.Arguments = append(call.Arguments, value)
}

// value describes the expression that the tokens from start up to end make.
func (c *collector) value(start, end int) facts.Value {
	first, last := c.Tokens[start], c.Tokens[end-1]
	source := c.Source[first.Start:last.End]
	switch {
	case last.Is(Operator, "..."), first.Is(Name, "..."):
		return facts.Value{Kind: facts.Spread, Text: source}
	case c.closed.isCall && c.closed.start == start+1 && c.closed.itemStart == end:
		return facts.Value{Text: source, Call: c.closed.call}
	case end-start > 1:
	case first.Kind == Text:
		return facts.Value{Kind: facts.Text, Text: first.Text}
	case first.Kind == Template:
		return facts.Value{Kind: facts.Template, Text: first.Text}
	case first.Kind == Number:
		return facts.Value{Kind: facts.Number, Text: source}
	case first.Kind == Null:
		return facts.Value{Kind: facts.Null, Text: source}
	case first.Kind == Name:
		return facts.Value{Kind: facts.Name, Text: first.Text}
	}
	return facts.Value{Text: source}
}

func (c *collector) assignment(i int, top *group) {
	var name Token
	var value facts.Value
	switch operator := c.Tokens[i].Text; operator {
	case "=", "<-", "<<-":
		if name = c.Token(i - 1); operator == "=" && top.bracket != '{' || c.Token(i-2).Is(Operator, c.Member) {
			return
		}
		if value = c.valueAfter(i); name.Kind == Name && c.Token(i+2).Is(Open, "(") {
			c.awaited[i+1] = len(c.Cell.Assignments)
		}
	case "->", "->>":
		if name = c.Token(i + 1); i > 0 && endsStatement(c.Token(i-2)) && c.Token(c.before(i-1)).Kind != Operator {
			value = c.value(i-1, i)
		}
	}
	if name.Kind == Name {
		c.Cell.Assignments = append(c.Cell.Assignments, facts.Assignment{Name: name.Text, Value: value, Line: name.Line})
	}
}

func endsStatement(token Token) bool { return token.Kind == Newline || token.Kind == Semicolon }

// valueAfter describes the right side of an assignment. A very long one is left without its text, to keep the time linear.
func (c *collector) valueAfter(i int) facts.Value {
	const longest = 256
	start := i + 1
	for start < len(c.Tokens) && c.Tokens[start].Kind == Newline {
		start++
	}
	end, depth := start, 0
	for ; end < len(c.Tokens); end++ {
		token := c.Tokens[end]
		if end-start > longest || depth == 0 && token.Is(Operator, c.Tokens[i].Text) {
			return facts.Value{}
		}
		if depth == 0 && (token.Kind == Close || endsStatement(token) && c.Tokens[end-1].Kind != Operator) {
			break
		}
		switch token.Kind {
		case Open:
			depth++
		case Close:
			depth--
		}
	}
	if start == end {
		return facts.Value{}
	}
	return c.value(start, end)
}
