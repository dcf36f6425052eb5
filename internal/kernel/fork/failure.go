package fork

import (
	"cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func unsupported(why string) error {
	return fault.New(fault.Unsupported, "No copy of this kernel can be made: %s. Use execute_code, which runs between cells.", why)
}

// lastEnds explains why there is no copy to go on in.
var lastEnds = map[string]string{
	"":       "none has been made since the kernel started",
	"idle":   "the last one was idle for two minutes",
	"memory": "the last one was ended to leave the kernel enough memory",
}

// failure returns why the copy gave no reply, or nil.
func (a answer) failure() error {
	switch a.Ended {
	case "":
		return nil
	case "unsupported":
		return unsupported(a.Obstacle)
	case "unconfined":
		return unsupported("the system refused a step of confining it")
	case "refused":
		return unsupported("the system refused a new process, for lack of memory or by a limit")
	case "stillborn":
		return fault.New(fault.KernelBusy, "%d copies in a row failed to start, probably on a lock that the cell held. Try again, or use execute_code.", a.Attempts)
	case "queued":
		return fault.New(fault.KernelBusy, "Other calls were using the kernel's one copy. This code did not run. Try again when they have ended.")
	case "gone":
		return fault.New(fault.NotFound, "There is no copy to go on in: %s. Leave keep out to make a new one.",
			cmp.Or(lastEnds[a.LastEnd], "the last one was ended before it answered"))
	case "memory":
		return fault.New(fault.TooLarge, "There is too little free memory for a copy, so none is running. The kernel is untouched. Use inspect_variable, or execute_code between cells.")
	case "timeout":
		return fault.New(fault.Timeout, "The time was up, so the copy was ended. The kernel is untouched. Ask for less, or raise timeout_seconds.")
	case "deadlock":
		return fault.New(fault.Unsupported, "The code waited for a thread or a lock that only the kernel has, so the copy was ended. "+
			"Thread pools do not survive in a copy: use execute_code for Polars and for pyarrow's readers, such as read_parquet.")
	case "crashed":
		return fault.New(fault.Unsupported, "The copy exited or crashed. The kernel is untouched. GPU memory, and native code that needs its threads or devices, do not work in a copy: use execute_code for those.")
	}
	return fault.New(fault.Unsupported, "The copy failed (%s). Try again, or use execute_code.", a.Ended)
}

// advice says what to do about an exception that a copy's limits may have caused.
var advice = map[string]string{
	"confined": "A copy cannot write, start a process, reach the network, or read outside the workspace and the environment, nor in a workspace that holds the home directory. Use execute_code for that, and n_jobs=1 here.",
	"gpu":      "A copy cannot use the GPU or its memory. Use execute_code for that.",
	"memory":   "A copy gets only the memory that the kernel can spare. Work on a sample.",
	"thread":   "A copy runs on another thread than the cell. Open the database anew.",
}
