package launch

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// guard has nothing to do: a job ends the processes, and the next start removes a file that is left.
type guard struct{}

func startGuard(string) (*guard, error) { return &guard{}, nil }

func (*guard) close() {}

// group is a job, which Windows ends when its last handle closes, and the event that stands for SIGINT.
type group struct {
	mu         sync.Mutex
	job, event windows.Handle
}

func (g *group) start(command *exec.Cmd, _ *guard) (err error) {
	defer func() {
		if err != nil {
			g.close()
		}
	}()
	if g.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	if _, err = windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	inherited := &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), InheritHandle: 1}
	if g.event, err = windows.CreateEvent(inherited, 0, 0, nil); err != nil {
		return err
	}
	self, err := windows.OpenProcess(windows.SYNCHRONIZE, true, windows.GetCurrentProcessId())
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(self) }()
	command.Env = append(command.Env, fmt.Sprint("JPY_INTERRUPT_EVENT=", g.event), fmt.Sprint("IPY_INTERRUPT_EVENT=", g.event), fmt.Sprint("JPY_PARENT_PID=", self))
	command.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(g.event), syscall.Handle(self)},
	}
	if err = command.Start(); err != nil {
		return err
	}
	kernel, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(command.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(g.job, kernel)
		_ = windows.CloseHandle(kernel)
	}
	if err != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	return err
}

func (g *group) interrupt() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return windows.SetEvent(g.event)
}

func (g *group) terminate() { g.kill() }

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = windows.TerminateJobObject(g.job, 1)
}

func (g *group) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, _ = windows.CloseHandle(g.job), windows.CloseHandle(g.event)
	g.job, g.event = 0, 0
}
