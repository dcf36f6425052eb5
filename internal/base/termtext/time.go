package termtext

import "time"

// Ago says how long ago a moment was.
func Ago(then time.Time) string {
	return Duration(time.Since(then)) + " ago"
}

// Duration rounds d to what a reader needs.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
