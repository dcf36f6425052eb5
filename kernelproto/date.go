package kernelproto

import "strings"

const (
	microDigits = 6
	xeusIDBytes = 32
)

func (w wireHeader) date() string {
	text, _ := w.Date.(string)
	return text
}

// kernelDate is date for a header that the kernel wrote. It does not suit a client's: the classic
// notebook has ids like those of xeus, and dates in milliseconds. xeus's iopub_welcome has no session.
func (w wireHeader) kernelDate() string {
	if isXeusID(w.ID) && (isXeusID(w.Session) || w.Session == "") {
		return padMicroseconds(w.date())
	}
	return w.date()
}

// isXeusID reports whether an id is a UUID without dashes, as kernels built on xeus write it.
func isXeusID(id string) bool {
	return len(id) == xeusIDBytes && strings.Trim(id, "0123456789abcdef") == ""
}

// padMicroseconds restores the leading zeros that xeus leaves out: its "18.514Z" is 18.000514.
func padMicroseconds(date string) string {
	seconds, fraction, _ := strings.Cut(date, ".")
	digits, inUTC := strings.CutSuffix(fraction, "Z")
	if !inUTC || digits == "" || len(digits) >= microDigits {
		return date
	}
	return seconds + "." + strings.Repeat("0", microDigits-len(digits)) + fraction
}
