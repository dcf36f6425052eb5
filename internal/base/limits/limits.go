// Package limits says how much a capture.History keeps. Past a limit on the whole, the oldest
// runs or images are dropped and counted. The numbers are no part of the API, so they can be tuned.
package limits

// The limits for one kernel.
const (
	Runs      = 500
	TextBytes = 4 << 20 // of all runs together
	// OutputBytes bounds a run's Output: half from the start, half from the end, and a line on the cut.
	OutputBytes = 64 << 10
	// FieldBytes bounds Code, Result and each part of an Error in the same way.
	FieldBytes = 32 << 10
	// WidgetBytes bounds the state of all widgets together.
	WidgetBytes = 2 << 20

	Images        = 20
	ImageBytes    = 64 << 20 // all images together, as the kernel encoded them
	OneImageBytes = 32 << 20 // a larger image leaves only a note in its run's Output
)
