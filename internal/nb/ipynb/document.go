// Package ipynb reads notebook files of every format, as the tools that save them really write them.
package ipynb

// The values of Cell.Type.
const (
	Code     = "code"
	Markdown = "markdown" // heading cells of old formats too
	Raw      = "raw"
)

// Document is a notebook of any format, in the terms of format 4.
type Document struct {
	Format int // the major version in the file
	Minor  int
	Kernel Kernel
	// Language is the best reading of the metadata, in lower case, and "python" if it names none.
	Language string
	Platform string // "colab", "databricks", "kaggle", "deepnote", or ""
	Cells    []Cell
	Defects  []Defect

	text     []byte // the file as UTF-8
	metadata span
	places   places
}

// Kernel is what the metadata itself says. A field that it does not give is empty.
type Kernel struct {
	Name, DisplayName, Language, Version string
}

// Cell is one cell.
type Cell struct {
	Number int // from 1, among all cells
	// ID is the file's own, if that is valid and no other cell has it; else "" until DeriveIDs.
	ID     string
	Type   string
	Source string // valid UTF-8, with "\n" as the only line ending
	// The rest is set for code cells only.
	Count    int    // 0 when absent or unknown
	Language string // the Document's, unless the cell's metadata names another
	Tags     []string
	Outputs  []Output
	// Generated is set when a platform wrote the source from a form, such as an input or a chart.
	Generated bool

	start    int // of the cell in the file
	source   multiline
	metadata span
}

// Defect is a harmless departure from the format.
type Defect struct {
	Detail string // a short phrase, such as "a byte order mark"
	Cell   int    // the first that has it; 0 if it is not in a cell
	Others int    // how many other cells have it
	Offset int    // its place in the decoded file; 0 if it has none
}
