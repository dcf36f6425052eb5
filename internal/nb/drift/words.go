package drift

import (
	"fmt"
	"strconv"
	"strings"
)

// maxListed bounds the names or ranges of cells in one sentence.
const maxListed = 12

// CellList words ascending cell numbers, as "cell 2" or "cells 2, 4-7", with at most limit numbers or ranges.
func CellList(numbers []int, limit int) string {
	if len(numbers) == 1 {
		return "cell " + strconv.Itoa(numbers[0])
	}
	var parts []string
	for i := 0; i < len(numbers); i++ {
		if len(parts) == limit {
			return fmt.Sprintf("cells %s and %d more", strings.Join(parts, ", "), len(numbers)-i)
		}
		last := i
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		if last < i+2 {
			parts = append(parts, strconv.Itoa(numbers[i]))
			continue
		}
		parts, i = append(parts, fmt.Sprintf("%d-%d", numbers[i], numbers[last])), last
	}
	return "cells " + strings.Join(parts, ", ")
}

func nameList(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

func runName(e *execution) string {
	if e.run.ByAgent {
		return "the agent's code"
	}
	return fmt.Sprintf("In[%d]", e.run.Count)
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
