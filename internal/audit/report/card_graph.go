package report

import (
	"github.com/kerneltap/kerneltap/internal/audit/report/cellgraph"
	"github.com/kerneltap/kerneltap/notebook"
)

// A larger graph than this is a tangle on a page.
const (
	maxCardEdges     = 30
	maxCardGraphSize = 2000
)

// GraphSection returns the section that ends a card, or "" if the graph has no edge or is too large to read.
func GraphSection(graph notebook.Graph) string {
	if len(graph.Edges) == 0 || len(graph.Edges) > maxCardEdges {
		return ""
	}
	unknown := graph.Unknown
	graph.Unknown = nil // a reader would not see the diagram's comments
	section := "\n## Which cells feed which\n\n```mermaid\n" + cellgraph.View{Graph: graph}.Mermaid("") + "\n```\n"
	if len(unknown) > 0 {
		section += "\n"
	}
	for _, sentence := range unknown {
		section += "- **Unknown:** " + prose(sentence, maxSentence) + ".\n"
		if len(section) > maxCardGraphSize {
			break
		}
	}
	if len(section) > maxCardGraphSize {
		return ""
	}
	return section
}
