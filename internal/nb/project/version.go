package project

import (
	"slices"
	"strconv"
	"strings"
)

// Version is the first three numbers of a release.
type Version [3]int

// unbounded is the ceiling of what nothing pins.
var unbounded = Version{1 << 30}

// ParseVersion reads the numbers that text starts with, and returns how many there are.
func ParseVersion(text string) (version Version, count int) {
	for part := range strings.SplitSeq(text, ".") {
		rest := strings.TrimLeft(part, "0123456789")
		number, err := strconv.ParseUint(part[:len(part)-len(rest)], 10, 29)
		if err != nil {
			break
		}
		version[count] = int(number)
		if count++; rest != "" || count == len(version) {
			break
		}
	}
	return version, count
}

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool { return slices.Compare(v[:], other[:]) < 0 }

// after returns the first version that differs from v in its first count numbers.
func (v Version) after(count int) Version {
	v[count-1]++
	clear(v[count:])
	return v
}

// ceiling returns the oldest version from which on a specifier of pip, conda or Poetry allows none.
func ceiling(specifier string) Version {
	specifier, _, _ = strings.Cut(specifier, ";")
	if _, rest, hasExtras := strings.Cut(specifier, "]"); hasExtras {
		specifier = rest
	}
	var highest Version
	for alternative := range strings.SplitSeq(strings.ReplaceAll(specifier, "||", "|"), "|") {
		if limit := ceilingOfAll(alternative); highest.Before(limit) {
			highest = limit
		}
	}
	return highest
}

func ceilingOfAll(clauses string) Version {
	lowest := unbounded
	for {
		clauses = strings.TrimLeft(clauses, " \t,(")
		rest := strings.TrimLeft(clauses, "<>=!~^ ")
		operator := strings.TrimSpace(clauses[:len(clauses)-len(rest)])
		version, count := ParseVersion(rest)
		if count == 0 {
			return lowest
		}
		end := strings.IndexAny(rest+" ", " \t,")
		if strings.Contains(operator, "=") && len(operator) > 1 && operator != "~=" && !strings.Contains(rest[:end], "*") {
			count = len(version) // ==2 is 2.0.0, while conda's =2 is any 2
		}
		limit := unbounded
		switch operator {
		case "", "=", "==", "===":
			return version.after(count) // a build may follow
		case "<":
			limit = version
		case "<=":
			limit = version.after(count)
		case "~=":
			limit = version.after(max(count-1, 1))
		case "~":
			limit = version.after(min(count, 2))
		case "^":
			limit = version.after(min(count, 2-min(version[0], 1)))
		}
		if limit.Before(lowest) {
			lowest = limit
		}
		clauses = rest[end:]
	}
}
