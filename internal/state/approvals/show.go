package approvals

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Question is the request as the user is asked it.
func (r Request) Question() string {
	question := fmt.Sprintf("%s wants to %s%s", who(r.Client), r.Action, where(r.Notebook, r.Kernel))
	if r.Code == "" {
		return question + "."
	}
	return question + ":\n\n" + Visible(r.Code)
}

// StandingOffer words the choice of a standing approval, or is "" if there can be none.
func (r Request) StandingOffer() string {
	if r.StandingDigest == "" {
		return ""
	}
	return "Allow " + r.Tool + " until this kernel restarts"
}

func (s Standing) String() string {
	return fmt.Sprintf("%s may call %s%s until that kernel restarts.", who(s.Client), s.Tool, where(s.Notebook, s.Kernel))
}

func who(client string) string {
	if client == "" {
		return "An agent"
	}
	return "An agent (" + termtext.Line(client, 60) + ")"
}

func where(notebook, kernel string) string {
	switch {
	case notebook != "" && kernel == "":
		return " in " + termtext.Line(notebook, 200)
	case notebook != "":
		return fmt.Sprintf(" in %s (kernel %.8s)", termtext.Line(notebook, 200), kernel)
	case kernel != "":
		return " in kernel " + termtext.Line(kernel, 60)
	}
	return ""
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
