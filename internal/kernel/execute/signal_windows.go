package execute

import (
	"context"
	"errors"
	"time"
)

const hasSignals = false

func canSignal(int) bool { return false }

func signalInterrupt(context.Context, int, time.Time) error { return errors.ErrUnsupported }
