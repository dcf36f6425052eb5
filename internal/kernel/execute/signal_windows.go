package execute

import "errors"

// On Windows a kernel is interrupted through an event that only its launcher holds.
const hasSignals = false

func signalInterrupt(int) error { return errors.ErrUnsupported }
