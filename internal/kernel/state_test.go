package kernel

import (
	"errors"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestStateOf(t *testing.T) {
	const (
		connecting, attached = kernelproto.Connecting, kernelproto.Attached
		idle, busy, dead     = kernelproto.Idle, kernelproto.Busy, kernelproto.Dead
	)
	type events = []func(*evidence)
	answer := func(a inspect.Answer) func(*evidence) { return func(e *evidence) { e.onAnswer(a) } }
	var (
		saidIdle, saidBusy = answer(inspect.Answer{}), answer(inspect.Answer{CellRunning: true})
		cached             = answer(inspect.Answer{AsOf: time.Now()})
		silent, message    = (*evidence).onNoAnswer, (*evidence).onMessage
		missing, found     = (*evidence).onProcessMissing, (*evidence).onProcessFound
		down               = Report{ViaServer: true, State: "idle", Problem: errors.New("refused")}
	)
	for _, c := range []struct {
		name   string
		iopub  kernelproto.State
		events events
		report Report
		want   kernelproto.State
	}{
		{"nothing is known", attached, nil, Report{}, attached},
		{"the server fills in", attached, nil, Report{State: "busy"}, busy},
		{"but only with idle or busy", attached, nil, Report{State: "starting"}, attached},
		{"the probe beats the server", attached, events{saidBusy}, Report{State: "idle"}, busy},
		{"the probe's last answer counts", attached, events{saidBusy, saidIdle}, Report{}, idle},
		{"an answer ends with its connection", attached, events{saidBusy, (*evidence).onDisconnect}, Report{}, attached},
		{"IOPub beats the probe", idle, events{saidBusy}, Report{State: "busy"}, idle},
		{"no answer means busy", idle, events{silent}, Report{}, busy},
		{"so does a cached one", attached, events{saidIdle, cached}, Report{}, busy},
		{"until a message arrives", idle, events{silent, message}, Report{}, idle},
		{"or an answer", idle, events{silent, saidIdle}, Report{}, idle},
		{"a restart is not busy", kernelproto.Restarting, events{silent}, Report{}, kernelproto.Restarting},
		{"a kernel that is starting", connecting, nil, Report{State: "idle"}, connecting},
		{"no connection and no process", connecting, events{missing}, Report{}, dead},
		{"the process is back", connecting, events{missing, found}, Report{}, connecting},
		{"a connection beats a scan", idle, events{missing}, Report{}, idle},
		{"a websocket that never opened", connecting, nil, Report{ViaServer: true, State: "idle"}, idle},
		{"the server is down", connecting, events{saidIdle}, down, Unreachable},
		{"but the websocket works", busy, nil, down, busy},
		{"the server has dropped the kernel", attached, nil, Report{ViaServer: true, Problem: remote.ErrGone}, dead},
	} {
		var known evidence
		for _, event := range c.events {
			event(&known)
		}
		if got := stateOf(c.iopub, known, c.report); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
