package facts

import "github.com/kerneltap/kerneltap/internal/nb/arena"

// Memory holds the longest lists of the cells that are read with it. Its zero value is ready to use.
type Memory struct {
	calls       arena.Of[Call]
	arguments   arena.Of[Value]
	strings     arena.Of[String]
	assignments arena.Of[Assignment]
}

// Keep gives a cell copies of lists that were gathered in buffers.
func (m *Memory) Keep(cell *Cell, calls []Call, strings []String, assignments []Assignment) {
	cell.Calls, cell.Strings, cell.Assignments = m.calls.Clone(calls), m.strings.Clone(strings), m.assignments.Clone(assignments)
	for i := range cell.Calls {
		cell.Calls[i].Arguments = m.arguments.Clone(cell.Calls[i].Arguments)
	}
}

// Reset ends the use of those cells.
func (m *Memory) Reset() {
	m.calls.Reset()
	m.arguments.Reset()
	m.strings.Reset()
	m.assignments.Reset()
}
