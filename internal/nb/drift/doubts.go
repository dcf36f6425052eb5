package drift

import (
	"maps"
	"slices"
	"strings"
)

// noteDoubts says in one line what may differ though the replays agree.
func (c *comparison) noteDoubts() {
	doubts := slices.Concat(c.unplacedRuns(), c.hiddenWrites(), c.suspectedChanges())
	if c.world.lostTrack {
		doubts = append(doubts, "what the deepest calls change")
	}
	if len(doubts) > 0 {
		c.note("Could not check %s.", strings.Join(doubts, "; nor "))
	}
}

func (c *comparison) unplacedRuns() []string {
	if len(c.kernel.Unplaced) == 0 {
		return nil
	}
	m := c.live.fork()
	m.open = false
	for _, code := range c.kernel.Unplaced {
		m.runCell(&execution{code: c.world.read(code), run: &Run{ByAgent: true}})
	}
	names := slices.DeleteFunc(sortedNames(c.ideal.names), func(name string) bool { return m.valueOf(name) == c.live.valueOf(name) })
	switch {
	case len(names) > 0:
		return []string{nameList(names) + ", which the agent's code may have changed: the call log has that run, but not its place among the cells"}
	case m.open:
		return []string{"what a run of the agent's changed, which only the call log has"}
	}
	return nil
}

// hiddenWrites finds code that can set any name, as exec can, where Run All would not run it.
func (c *comparison) hiddenWrites() []string {
	spare := map[key]int{}
	for _, cell := range c.cells {
		for _, s := range cell.ideal.steps {
			spare[s.key]++
		}
	}
	oldest := len(c.runs) // what ran before every present value was made has left no mark on them
	for name, b := range c.live.names {
		if b.step != nil && c.fileMakes(name) {
			oldest = min(oldest, b.step.by.order)
		}
	}
	var culprits []string
	for _, e := range c.runs[oldest:] {
		for _, s := range e.steps {
			if spare[s.key]--; s.opened != "" && !e.malformed && spare[s.key] < 0 && (s.opened != "import *" || c.isOutside(s)) {
				culprits = append(culprits, s.opened+" in "+runName(e))
			}
		}
	}
	if len(culprits) == 0 {
		return nil
	}
	return []string{"what was set by " + nameList(slices.Compact(culprits))}
}

// suspectedChanges replays both sides again, as if every call that may change a variable did.
func (c *comparison) suspectedChanges() []string {
	if len(c.world.suspects) == 0 {
		return nil
	}
	worst := &comparison{file: c.file, kernel: c.kernel, world: newWorld(c.file.Platform, c.kernel)}
	worst.world.codes, worst.world.fearsWorst = c.world.codes, true
	worst.replayFile()
	worst.replayHistory()
	var names, suspects []string
	for _, name := range slices.Sorted(maps.Keys(worst.world.suspects)) {
		if c.fileMakes(name) && c.agrees(c.live, name) && !worst.agrees(worst.live, name) {
			names, suspects = append(names, name), append(suspects, worst.world.suspects[name])
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(suspects)
	return []string{nameList(names) + ", which may have been changed in place through " + nameList(slices.Compact(suspects)) + ", and not as in Run All"}
}
