package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// storyCell is a cell as the user's editor has it.
type storyCell struct {
	statements []string
	count      int
	output     string
}

func (c storyCell) code() string { return strings.Join(c.statements, "\n") }

// A name's first letter gives its type, so that NameError is the only error: v is a number,
// l a list, d a dict and f a function. A capital is a name to define, and K a constant.
var storyStatements = []string{
	"V = K", "V = K", "V = v + K", "V = v * K + v", "V = sum(l) + K", "V = d['p'] + v", "V = f()", "V = f() + v", "V = v",
	"L = [K, v]", "L = [K]", "L = l", "L = l", "L = l + [K]", "L = [i + v for i in l]",
	"D = {'p': K, 'q': v}", "D = d", "D = dict(d)",
	"v += K", "v += v", "l += [K]", "l.append(K)", "l.append(v)", "l.reverse()", "l[0] = K", "l[0] += K",
	"d['p'] = K", "d['q'] = v", "d['p'] = d['q'] + K", "d['p'] += 1", "d.update(p=K)",
	"def F():\n    return v + K", "def F():\n    return len(l) * K", "F = lambda: v * K", "F = f",
	"def F():\n    l.append(K)\n    return K", "def F():\n    global v0\n    v0 = K\n    return v0",
	"f()", "del v", "del l", "print(v)", "print(l, v)", "print(f())", "print(d)",
	"def grow(x):\n    x.append(K)\ngrow(l)", "def scale(n, x):\n    x['p'] *= n\nscale(v, x=d)", "def spare(x):\n    x = list(x)\n    x.append(K)\nspare(l)",
	"for i in l:\n    v += i", "if v % 2:\n    l.append(K)", "if v % 2:\n    v1 = K\nelse:\n    v1 = -K",
}

var storyHole = regexp.MustCompile(`\b[VLDFKvldf]\b`)

// story makes a notebook, and what a user does to it.
type story struct {
	*rand.Rand
	cells   []storyCell
	defined map[byte][]string
	count   int
	log     []string
	run     func(code string, count int, byAgent bool) (output string)
}

func newStory(seed uint64) *story {
	s := &story{Rand: rand.New(rand.NewPCG(seed, 6)), defined: map[byte][]string{}}
	for range 3 + s.IntN(5) {
		s.cells = append(s.cells, s.newCell())
	}
	return s
}

func (s *story) newCell() (cell storyCell) {
	for range 1 + s.IntN(3) {
		cell.statements = append(cell.statements, s.newStatement())
	}
	return cell
}

// newStatement mostly reads names that some earlier statement has defined.
func (s *story) newStatement() string {
	for {
		usable, fresh := true, ""
		text := storyHole.ReplaceAllStringFunc(storyStatements[s.IntN(len(storyStatements))], func(hole string) string {
			anyName := fmt.Sprintf("%s%d", strings.ToLower(hole), s.IntN(3))
			switch known := s.defined[hole[0]]; {
			case hole == "K":
				return fmt.Sprint(2 + s.IntN(97))
			case hole[0] < 'a':
				fresh = anyName
			case len(known) > 0:
				return known[s.IntN(len(known))]
			default:
				usable = usable && s.IntN(100) == 0
			}
			return anyName
		})
		if !usable {
			continue
		}
		if name, deletes := strings.CutPrefix(text, "del "); deletes {
			s.defined[name[0]] = slices.DeleteFunc(s.defined[name[0]], func(other string) bool { return other == name })
		} else if fresh != "" {
			s.defined[fresh[0]] = append(s.defined[fresh[0]], fresh)
		}
		return text
	}
}

func (s *story) runCell(cell *storyCell) {
	s.count++
	s.log = append(s.log, fmt.Sprintf("In[%d] %q", s.count, cell.code()))
	cell.count, cell.output = s.count, s.run(cell.code(), s.count, false)
}

func (s *story) runAll() {
	for i := range s.cells {
		s.runCell(&s.cells[i])
	}
}

// meddle makes one edit, deletion, move or stray run.
func (s *story) meddle(withAgent bool) {
	i := s.IntN(len(s.cells))
	switch choice := s.IntN(12); {
	case choice < 3:
		cell := &s.cells[i]
		cell.statements = slices.Clone(cell.statements)
		at := s.IntN(len(cell.statements))
		cell.statements[at] = regexp.MustCompile(`\b\d\d?\b`).ReplaceAllStringFunc(cell.statements[at], func(number string) string {
			if number == "0" {
				return number
			}
			return fmt.Sprint(2 + s.IntN(97))
		})
		if choice == 0 {
			cell.statements[at] = s.newStatement()
		}
		if s.IntN(3) > 0 {
			s.runCell(cell)
		}
	case choice < 6:
		s.runCell(&s.cells[i])
	case choice == 6 && len(s.cells) > 1:
		s.cells = slices.Delete(s.cells, i, i+1)
	case choice == 7:
		j := s.IntN(len(s.cells))
		s.cells[i], s.cells[j] = s.cells[j], s.cells[i]
	case choice == 8 || choice == 9:
		cell := storyCell{statements: s.cells[i].statements}
		if choice == 8 {
			cell = s.newCell()
		}
		if s.IntN(2) == 0 {
			s.runCell(&cell)
		}
		s.cells = slices.Insert(s.cells, i+1, cell)
	case choice == 10 && withAgent:
		code := s.newStatement()
		s.log = append(s.log, fmt.Sprintf("agent %q", code))
		s.run(code, 0, true)
	case s.IntN(8) == 0:
		s.runCell(&storyCell{statements: []string{"sum = lambda values: 0"}})
	default:
		s.runCell(new(s.newCell()))
	}
}

func storyFile(cells []storyCell) []byte {
	saved := []args{}
	for _, cell := range cells {
		entry := args{"cell_type": "code", "metadata": args{}, "source": cell.code(), "outputs": []args{}, "execution_count": nil}
		if cell.count > 0 {
			entry["execution_count"] = cell.count
		}
		if cell.output != "" {
			entry["outputs"] = []args{{"output_type": "stream", "name": "stdout", "text": cell.output}}
		}
		saved = append(saved, entry)
	}
	file, _ := json.Marshal(args{"nbformat": 4, "nbformat_minor": 4, "metadata": args{"kernelspec": args{"name": "python3"}}, "cells": saved})
	return file
}

// storyValues is a cell that prints every variable of a story, and a function as its compiled code.
const storyValues = `for _n, _v in sorted(globals().items()):
    if len(_n) == 2 and _n[0] in "vldf":
        print(_n, (_v.__code__.co_code.hex(), _v.__code__.co_consts, _v.__code__.co_names) if callable(_v) else _v)`

func (s *story) String() string {
	var text strings.Builder
	for i, cell := range s.cells {
		fmt.Fprintf(&text, "cell %d [%d] %q\n", i+1, cell.count, cell.code())
	}
	return text.String() + strings.Join(s.log, "\n")
}
