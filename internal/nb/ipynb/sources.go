package ipynb

// CodeSources returns each cell's source in its place, and "" for a cell that is not code.
func (d *Document) CodeSources() []string {
	sources := make([]string, len(d.Cells))
	for i := range d.Cells {
		if d.Cells[i].Type == Code {
			sources[i] = d.Cells[i].Source
		}
	}
	return sources
}
