package evidence

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
)

// Text is the verification for a terminal.
func (v Verification) Text() string {
	var out strings.Builder
	if v.Intact {
		fmt.Fprintf(&out, "Evidence %s is intact: the stored notebook matches its record.\n", v.EvidenceID)
	} else {
		fmt.Fprintf(&out, "The evidence in %s is damaged.\n", v.Record)
	}
	for _, damage := range v.Damage {
		fmt.Fprintf(&out, "  %s\n", damage)
	}
	if v.Replay != nil {
		fmt.Fprintf(&out, "Its replay's verdict was %q. %s\n", v.Replay.Verdict, v.Replay.Detail)
	}
	switch {
	case v.Unchanged:
		fmt.Fprintf(&out, "Nothing has changed since %s:\n", v.CapturedAt)
	case len(v.Files) > 0:
		fmt.Fprintf(&out, "Files have changed since %s; capture again to record them:\n", v.CapturedAt)
	}
	for _, file := range v.Files {
		fmt.Fprintf(&out, "  %-10s %s\n", file.Status, file.Path)
	}
	return out.String()
}

// printable redacts text from a record, and spells out the characters that a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, r := range secrets.Redact(validText(text)) {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
