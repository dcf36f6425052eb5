package rules

// Fault is a syntax error, or the use of a name that is not defined when its cell runs.
type Fault struct {
	Cell, Line int
	Reason     string // of a syntax error
	Name       string
}

// Faults returns what syntax_error, undefined_name and used_before_defined report, but for
// the names that a syntax error leaves undefined.
func (n *Notebook) Faults() (faults []Fault) {
	for i := range n.Code {
		if cell := &n.Code[i]; cell.Scope.Syntax != nil && !cell.mayFail() {
			fault := Fault{Cell: cell.Number, Line: cell.Scope.Syntax.Line, Reason: cell.Scope.Syntax.Reason}
			if cell.Scope.Syntax.Python2 {
				fault.Reason += ", as in Python 2"
			}
			faults = append(faults, fault)
		}
	}
	for _, missing := range n.missingNames() {
		if missing.broken < 0 && (!missing.definedElsewhere() || !missing.mayRunLater()) {
			faults = append(faults, Fault{Cell: n.Code[missing.cell].Number, Line: int(missing.Line), Name: missing.Name})
		}
	}
	return faults
}
