package notebook

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

const anyRule = "*"

// silenced holds the codes that comments ignore, by cell and line.
type silenced map[[2]int][]string

func silencedLines(prepared *rules.Notebook) silenced {
	lines := silenced{}
	for _, cell := range prepared.Code {
		for _, comment := range cell.Facts.Comments {
			if codes := ignoredCodes(comment.Text); len(codes) > 0 {
				lines[[2]int{cell.Number, comment.Line}] = codes
			}
		}
	}
	return lines
}

// ignoredCodes reads a directive anywhere in a comment, which other tools' directives may share.
func ignoredCodes(comment string) []string {
	_, directive, found := strings.Cut(comment, "kerneltap:")
	if !found {
		return nil
	}
	rest, found := strings.CutPrefix(strings.TrimSpace(directive), "ignore")
	list, hasList := strings.CutPrefix(strings.TrimSpace(rest), "[")
	switch {
	case found && hasList:
		list, _, _ = strings.Cut(list, "]")
		return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	case found && (rest == "" || rest[0] == ' '):
		return []string{anyRule}
	}
	return nil
}

func (s silenced) covers(code string, finding rules.Finding) bool {
	codes := s[[2]int{finding.Cell, max(finding.Line, 1)}]
	return slices.Contains(codes, code) || slices.Contains(codes, anyRule)
}
