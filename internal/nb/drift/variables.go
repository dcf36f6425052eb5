package drift

import (
	"fmt"
	"slices"
	"strings"
)

// maxChangesBack bounds the search for outside code among the changes to one object.
const maxChangesBack = 500

// remark is a finding about one variable. Those that differ only in the name become one Finding.
type remark struct {
	kind    string
	by      *execution
	cell    int
	used    bool
	text    string // follows the names
	through string
}

type remarks struct {
	order  []remark
	groups map[remark]*Finding
}

func (r *remarks) add(about remark, name, code string, cells []int) {
	f := r.groups[about]
	if f == nil {
		f = &Finding{Kind: about.kind, Code: code, Through: strings.Fields(about.through)}
		if about.by != nil {
			f.Count = about.by.run.Count
		}
		if about.cell > 0 {
			f.Cells = []int{about.cell}
		}
		r.order, r.groups[about] = append(r.order, about), f
	} else if code != "" && len(f.Names) < maxListed && !strings.Contains(f.Code, code) {
		f.Code += "\n" + code
	}
	f.Names, f.Cells = append(f.Names, name), append(f.Cells, cells...)
}

func (c *comparison) findVariables(users map[string][]int) {
	all := &remarks{groups: map[remark]*Finding{}}
	for _, cell := range c.cells { // a variable can also hide a builtin from a cell
		for _, step := range cell.ideal.steps {
			for _, in := range step.inputs {
				if in.value == nil && c.live.valueOf(in.name) != nil {
					users[in.name] = append(users[in.name], cell.Number)
				}
			}
		}
	}
	var unexplained []string
	overtaken := map[*step][]string{}
	for _, name := range sortedNames(c.live.names, c.ideal.names) {
		live := c.live.names[name]
		switch {
		case c.fileMakes(name) && c.agrees(c.live, name):
			c.checkOvertaken(all, name, overtaken)
		case c.fileMakes(name):
			c.explain(all, name)
		case isPrivate(name) && len(users[name]) == 0:
		case live.step == nil:
			unexplained = append(unexplained, name)
		case !c.savedStatements[live.step.key] && live.step.by.run.Outcome != Running:
			kind, source := c.describeOutside(live.step.by, HiddenVariable)
			text := "defined by no saved cell; made by " + source
			if c.ideal.open {
				text = "made by " + source
			}
			all.add(remark{kind: kind, by: live.step.by, used: len(users[name]) > 0, text: text}, name, live.step.text, users[name])
		case !c.ideal.open && live.step.by.run.Outcome != Running:
			text := "defined by no saved cell; made by a call in " + runName(live.step.by) + " that runs other code in Run All"
			all.add(remark{kind: HiddenVariable, by: live.step.by, used: len(users[name]) > 0, text: text}, name, "", users[name])
		}
	}
	for _, about := range all.order {
		f := all.groups[about]
		slices.Sort(f.Cells)
		f.Cells = slices.Compact(f.Cells)
		usedBy := ""
		if about.used {
			usedBy = " (used by " + CellList(f.Cells, maxListed) + ")"
		}
		c.add(*f, "%s%s: %s.", nameList(f.Names), usedBy, about.text)
	}
	if len(unexplained) > 0 && !c.ideal.open {
		c.Unexplained = unexplained
		c.note("No saved cell and no known run shows where these came from: %s.", nameList(unexplained))
	}
}

// describeOutside names a run whose code the file lacks. Its kind is ifGone when the file has dropped that code.
func (c *comparison) describeOutside(e *execution, ifGone string) (kind, source string) {
	switch {
	case e.run.ByAgent:
		return AgentChange, runName(e)
	case e.cell != nil:
		return ifGone, fmt.Sprintf("%s, before cell %d was edited", runName(e), e.cell.Number)
	case c.ranBeforeSave(e):
		return ifGone, runName(e) + ", whose code was since deleted or edited"
	case !e.run.Earliest.After(c.file.Saved):
		return UnsavedCode, runName(e) + ", which is not in the file and may only be unsaved"
	}
	return UnsavedCode, runName(e) + ", which ran after the last save"
}

func (c *comparison) isOutside(s *step) bool {
	return s != nil && (s.by.run.ByAgent || !c.savedStatements[s.key])
}

// outsideWriter returns the last code that the file lacks and that set, changed or deleted a variable.
func (c *comparison) outsideWriter(name string) (writer *step, verb string) {
	b, bound := c.live.names[name]
	if !bound {
		writer, verb = c.live.deleted[name], "deleted"
	} else {
		v := b.object.value
		for i := 0; i < maxChangesBack && v.previous != nil; i, v = i+1, v.previous {
			if c.isOutside(v.step) {
				return v.step, "changed in place"
			}
		}
		writer, verb = b.step, "set"
	}
	if !c.isOutside(writer) {
		return nil, ""
	}
	return writer, verb
}

// explain says why a variable of the file's is not as Run All leaves it, unless a cell's own finding does.
func (c *comparison) explain(all *remarks, name string) {
	if writer, verb := c.outsideWriter(name); writer != nil {
		if writer.by.cell == nil {
			kind, source := c.describeOutside(writer.by, StaleVariable)
			all.add(remark{kind: kind, by: writer.by, text: verb + " by " + source}, name, writer.text, nil)
		}
		return
	}
	have, want := c.live.valueOf(name), c.ideal.valueOf(name)
	maker := c.ideal.deleted[name]
	if want != nil {
		if maker = want.step; c.ideal.names[name].step.by.order > maker.by.order {
			maker = c.ideal.names[name].step
		}
	}
	cell := maker.by.cell
	if cell.status != current && cell.status != untold {
		return
	}
	about := remark{kind: StaleVariable, cell: cell.Number}
	if have != nil {
		about.by = have.step.by
	}
	switch {
	case want == nil:
		about.text = fmt.Sprintf("still there, though cell %d deletes it", cell.Number)
	case have == nil:
		about.text = fmt.Sprintf("gone, though cell %d defines it", cell.Number)
	case have.partial:
		about.text = fmt.Sprintf("may be half done by %s, which failed", runName(about.by))
	case have.origin != want.origin:
		about.text = fmt.Sprintf("as %s left it, but in Run All cell %d sets it last", runName(about.by), cell.Number)
	default:
		trail := c.trail(input{name: name, value: have}, input{name: name, value: want})[1:]
		about.through = strings.Join(trail, " ")
		about.text = fmt.Sprintf("stale, through %s (cell %d, %s)", strings.Join(trail, " <- "), cell.Number, runName(about.by))
		if len(trail) == 0 {
			about.text = fmt.Sprintf("cell %d (%s) changed it from another value than in Run All, as when a cell runs twice", cell.Number, runName(about.by))
		}
	}
	all.add(about, name, "", nil)
}

// checkOvertaken finds a variable that agrees with the file, but whose input the agent or an unsaved cell has changed since.
func (c *comparison) checkOvertaken(all *remarks, name string, known map[*step][]string) {
	v := c.live.valueOf(name)
	if v == nil || v.step == nil {
		return
	}
	if trail := c.overtaken(v.step, known); len(trail) > 0 {
		text := fmt.Sprintf("stale, through %s (%s)", strings.Join(trail, " <- "), runName(v.step.by))
		all.add(remark{kind: StaleVariable, by: v.step.by, text: text, through: strings.Join(trail, " ")}, name, "", nil)
	}
}

func (c *comparison) overtaken(s *step, known map[*step][]string) []string {
	const maxNames = 5
	trail, done := known[s]
	if done {
		return trail
	}
	for _, in := range s.inputs {
		now := c.live.valueOf(in.name)
		if in.value == nil || in.value.step == nil || now == nil || now.step == nil {
			continue
		}
		if newer := now.step; newer.by.order > s.by.order && c.isOutside(newer) && (newer.by.run.ByAgent || !c.ranBeforeSave(newer.by)) &&
			!c.world.same(now, in.value) && c.world.same(in.value, c.ideal.valueOf(in.name)) {
			trail = []string{in.name}
			break
		}
		if deeper := c.overtaken(in.value.step, known); len(deeper) > 0 {
			if trail = deeper; !slices.Contains(deeper, in.name) {
				trail = append([]string{in.name}, deeper[max(len(deeper)-maxNames+1, 0):]...)
			}
			break
		}
	}
	known[s] = trail
	return trail
}

func isPrivate(name string) bool { return strings.HasPrefix(name, "_") }
