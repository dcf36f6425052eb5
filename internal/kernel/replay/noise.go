package replay

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// place is the kinds of text that a rule applies to.
type place int

const (
	inText   place = 1 << iota // all that a user reads
	inStderr                   // besides inText
	inTimed                    // the text of a cell whose code reads a clock
	inMarkup                   // the source of HTML, SVG, scripts and JSON
)

// noise is text that changes from run to run while the results stay the same. A rule must be
// narrow: what it matches can never be reported as a difference.
type noise struct {
	where       place
	hint        string // the text holds this wherever the rule applies, which spares most searches
	pattern     string
	replacement string
}

const (
	number   = `\d+(?:\.\d+)?(?:e[-+]?\d+)?`
	fraction = `\d+(?:\.\d+(?:e-\d+)?|e-\d+)`
	duration = number + ` ?(?:[nuµμm]?s|min)\b`
	// measured leaves out what is as often data: "the 1990s", and "max 9 min 1".
	measured = number + ` ?(?:[nuµμm]s|(?:nano|micro|milli)?sec(?:ond)?s?)\b|(?:` + fraction + `|\b\d{1,3}) ?s\b`
	// erased stands where a progress bar was, until its line is removed.
	erased = "\x00"
)

var noises = []noise{
	// Addresses.
	{inText | inMarkup, " at 0x", ` at 0x(?:[0-9a-fA-F]{9,16}\b|[0-9a-fA-F]{6,8}([>,;]))`, " at <address>$1"},
	{inText, "0x", `(<[\w.]+:? )0x[0-9a-fA-F]{6,16}>`, "$1<address>>"},
	{inText, "ipykernel_", `[^\s"']*ipykernel_\d+[/\\]\d+\.py`, "<cell>"},
	{inText, "<ipython-input-", `<ipython-input-\d+-[0-9a-f]+>`, "<cell>"},
	// The paths in warnings.
	{inStderr, "Warning: ", `(?m)^\S.*?:\d+: (\w*Warning: )`, "<path>: $1"},
	// Timings: %time, %timeit, R's system.time, Keras, joblib, logging and statsmodels.
	{inText, "CPU times: ", `CPU times: (?:user|total).*`, "CPU times: <time>"},
	{inText, "Wall time: ", `Wall time: \d.*`, "Wall time: <time>"},
	{inText, " per loop", `(?m)^(?:<TimeitResult : )?\d(?:.* per loop \(mean .* each\)>?|\d* loops?, best of \d+: .* per loop)$`, "<time> per loop"},
	{inText, "The slowest run took", `(?m)^The slowest run took .* longer than the fastest.*`, erased},
	{inText, "elapsed", `(user +system +elapsed *\n)[ \d.]+`, "$1<time>"},
	{inText, "/step", `\d+s(?: -)? (?:\d+[mu]?s/epoch - )?\d+[mu]?s/step`, "<time>/step"},
	{inText, "[Parallel(", `(elapsed|remaining): +` + duration, "$1: <time>"},
	{inText, "total time=", `total time= *` + duration, "total time=<time>"},
	{inStderr, ":", `(?m)^(\[?(?:[A-Z] )?)\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?`, "$1<time>"},
	{inText, "Dep. Variable:", `(Date:\W*(?:textbf\W*)?)\w{3}, \d\d \w{3} \d{4}|(Time:\W*)\d\d:\d\d:\d\d`, "$1$2<time>"},
	{inTimed, "", measured + `|\b\d+:\d\d:\d\d\.\d{6}\b`, "<time>"},
	{inTimed, "", `(?i)\b((?:elapsed|took|(?:run|wall|cpu|execution|training|total) ?time|time taken)(?: time)?[:=]? *)` + fraction, "$1<time>"},
	// Progress bars: tqdm with and without a total, and R's txtProgressBar.
	{inText, "%|", `(?m)^.*?\d+%\|[^|\n]*\| *\S+ \[[\d:]+<[^\]\n]*\] *`, erased},
	{inText, " [", `(?m)^.*?\d\w* \[\d+:\d\d(?::\d\d)?, +[\d.?]+\w*/\w+[^\]\n]*\] *`, erased},
	{inText, "|", `(?m)^ *\|=+\| 100%`, erased},
	// The ids that libraries make up, and the time and program that a file names as its maker.
	{inMarkup, "", `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|([-_"'#])[0-9a-f]{32}\b`, "$1<id>"},
	{inMarkup, "T_", `\bT_[0-9a-f]{5}`, "T_<id>"},
	{inMarkup, "sk-", `(sk-[a-z]+-id-)\d+`, "$1<id>"},
	{inMarkup, "okeh", `\bp\d{4,}\b`, "<id>"},
	{inMarkup, "<svg", `((?:id="|#)(?:[pmh]|image|C[0-9a-f]+_[0-9a-f]+_))[0-9a-f]{10}\b`, "$1<id>"},
	{inMarkup, "<metadata>", `(?s)<metadata>.*?</metadata>`, ""},
	{inMarkup, "%PDF", `/(?:CreationDate|ModDate) \([^)]*\)`, ""},
}

var (
	noisePatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
		for _, rule := range noises {
			patterns = append(patterns, regexp.MustCompile(rule.pattern))
		}
		return patterns
	})
	clocks = []string{
		"time.time(", "perf_counter", "process_time", "monotonic(", "default_timer", "timeit(", "timeit.", "datetime.now(", "= time()", "time() -",
		"Sys.time(", "proc.time(", "toc(", "@time", "@elapsed",
	}
)

func readsClock(code string) bool {
	return slices.ContainsFunc(clocks, func(clock string) bool { return strings.Contains(code, clock) })
}

// withoutNoise also drops the spaces that end a line, and blank lines, which progress bars leave in any number.
func withoutNoise(text string, where place) string {
	for i, rule := range noises {
		if rule.where&where != 0 && strings.Contains(text, rule.hint) {
			text = noisePatterns()[i].ReplaceAllString(text, rule.replacement)
		}
	}
	var kept strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, erased, "")) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			kept.WriteString(line)
			kept.WriteByte('\n')
		}
	}
	return kept.String()
}
