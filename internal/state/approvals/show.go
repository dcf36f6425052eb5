package approvals

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Question is the request as a user is asked it.
func (r Request) Question() string {
	who := "An agent"
	if r.Client != "" {
		who += " (" + termtext.Line(r.Client, 60) + ")"
	}
	place := ""
	switch {
	case r.Notebook != "":
		place = fmt.Sprintf(" in %s (kernel %.8s)", termtext.Line(r.Notebook, 200), r.Kernel)
	case r.Kernel != "":
		place = " in kernel " + termtext.Line(r.Kernel, 60)
	}
	question := fmt.Sprintf("%s wants to %s%s", who, r.Action, place)
	if r.Code == "" {
		return question + "."
	}
	return question + ":\n\n" + Visible(r.Code)
}

// Visible spells out the characters with which code could hide from its reader: controls,
// terminal escapes, and those that reorder text or have no width.
func Visible(code string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(code, "\r\n", "\n") {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString("<" + strings.Trim(strconv.QuoteRuneToASCII(r), "'") + ">")
		}
	}
	return shown.String()
}
