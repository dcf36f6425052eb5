package notebook

// Analysis says what a notebook holds, and what will stop it from being reproduced.
// Cells are numbered from 1 among all cells, and lines from 1 within a cell.
// Credentials are redacted in all of its text, and no list is nil.
type Analysis struct {
	Format         int    `json:"nbformat"`
	Kernel         Kernel `json:"kernel"`
	Cells          int    `json:"cells"`
	CodeCells      int    `json:"codeCells"`
	MarkdownCells  int    `json:"markdownCells"`
	ExecutedCells  int    `json:"executedCells"`
	ExecutionOrder []int  `json:"executionOrder"` // the known counts, from top to bottom
	OutOfOrder     bool   `json:"outOfOrder"`
	OutputsCleared bool   `json:"outputsCleared"`

	Imports  []Import  `json:"imports"`
	Installs []Install `json:"installs"`
	Seeds    []Seed    `json:"seeds"`
	Paths    []Path    `json:"paths"`
	Issues   []Issue   `json:"issues"`
}

// Kernel is the kernel that a notebook's metadata names. What it does not name is empty.
type Kernel struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	Language    string `json:"language"`
	Version     string `json:"version"`
}

// Import is a top-level module or package that a cell loads.
type Import struct {
	Module string `json:"module"`
	Cell   int    `json:"cell"`
}

// Install is a command that installs packages.
type Install struct {
	Command string `json:"command"`
	Cell    int    `json:"cell"`
}

// Seed is a call or argument that seeds a random generator.
type Seed struct {
	Pattern string `json:"pattern"`
	Value   string `json:"value,omitempty"` // when it is a literal
	Cell    int    `json:"cell"`
}

// Path is a path that belongs to one machine.
type Path struct {
	Path string `json:"path"`
	Cell int    `json:"cell"`
}

// Severity is how much an Issue matters.
type Severity string

// The severities, from least to most.
const (
	SeverityInfo    Severity = "info"
	SeverityWarning Severity = "warning"
	SeverityError   Severity = "error"
)

// Issue is what one rule found, with every place where it holds.
type Issue struct {
	Code       string     `json:"code"`
	Severity   Severity   `json:"severity"`
	Detail     string     `json:"detail"`
	Suggestion string     `json:"suggestion"`
	Locations  []Location `json:"locations"` // empty when it is about the whole notebook
}

// Location is a line of a cell.
type Location struct {
	Cell int `json:"cell"`
	Line int `json:"line"`

	message string
	offset  int
}

// Message says what was found at this one place. It is empty in a Location read back from JSON.
func (l Location) Message() string {
	return l.message
}

// Region is a span of one line of the .ipynb file itself. Lines and columns count from 1,
// columns in UTF-16 code units, and EndColumn is just past the end.
type Region struct {
	Line, Column, EndColumn int
}

// Rule describes one check.
type Rule struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"` // the highest that it reports
	Summary  string   `json:"summary"`
	Why      string   `json:"why"` // Markdown
	Example  string   `json:"example"`
	Fix      string   `json:"fix"`
}
