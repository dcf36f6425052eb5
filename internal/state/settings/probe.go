package settings

import (
	"fmt"
	"slices"
	"strings"
)

// The values of Settings.Probe.
const (
	ProbeLive = "live" // answers in mid-cell
	ProbeIdle = "idle" // patches nothing, and asks only between cells
	ProbeOff  = "off"  // only receives output
)

var probesByStrictness = []string{ProbeLive, ProbeIdle, ProbeOff}

func (l *loader) setProbe(v value) error {
	const wanted = "live, idle or off"
	mode, err := v.text(wanted)
	if err != nil {
		return err
	}
	mode = strings.ToLower(mode)
	// A tool that reads YAML 1.1 takes off for a boolean, and writes it back as false.
	if on, err := v.boolean(); err == nil && !on {
		mode = ProbeOff
	}
	strictness := slices.Index(probesByStrictness, mode)
	switch {
	case strictness < 0:
		return v.mustBe(wanted)
	case !v.trusted && strictness < slices.Index(probesByStrictness, l.Probe):
		l.ignore(v, fmt.Sprintf("a workspace cannot loosen your own setting, %q", l.Probe))
	default:
		l.Probe = mode
	}
	return nil
}
