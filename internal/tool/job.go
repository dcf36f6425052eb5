package tool

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const maxRunningJobs, maxEndedJobs = 4, 8

// Job is approved work that outlasts its call. It ends with the Registry.
type Job struct {
	ID string
	// Subject is what it works on. Two jobs of one Subject never run at once.
	Subject string
	State   any // the tool's own
	Stop    context.CancelFunc
	Done    <-chan struct{}
}

// Ended reports whether Done is closed.
func (j *Job) Ended() bool {
	select {
	case <-j.Done:
		return true
	default:
		return false
	}
}

type jobs struct {
	mu      sync.Mutex
	all     []*Job // oldest first
	running sync.WaitGroup
}

// RoomForJob fails if StartJob would, so that a plan need not ask the user in vain.
func (c *Call) RoomForJob(subject string) error {
	c.session.jobs.mu.Lock()
	defer c.session.jobs.mu.Unlock()
	return c.session.jobs.room(subject)
}

func (j *jobs) room(subject string) error {
	var ids []string
	for _, job := range j.all {
		if job.Ended() {
			continue
		}
		if ids = append(ids, job.ID); job.Subject == subject {
			return fault.New(fault.Conflict, "That is already going, as id %s. Pass the id to wait for it, or to stop it.", job.ID)
		}
	}
	if len(ids) >= maxRunningJobs {
		return fault.New(fault.KernelBusy, "%d are going already, so nothing was started. Pass the id of one to wait for it, or to stop it: %s.", len(ids), strings.Join(ids, ", "))
	}
	return nil
}

// StartJob runs the work of an approved plan in the background.
func (c *Call) StartJob(subject string, state any, work func(context.Context)) (*Job, error) {
	if err := c.permit(c.code); err != nil {
		return nil, err
	}
	j := &c.session.jobs
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.room(subject); err != nil {
		return nil, err
	}
	if len(j.all) >= maxRunningJobs+maxEndedJobs {
		oldest := slices.IndexFunc(j.all, (*Job).Ended)
		j.all = slices.Delete(j.all, oldest, oldest+1)
	}
	ctx, stop := context.WithCancel(c.session.life)
	done := make(chan struct{})
	job := &Job{ID: strings.ToLower(rand.Text()[:8]), Subject: subject, State: state, Stop: stop, Done: done}
	j.all = append(j.all, job)
	j.running.Go(func() {
		defer close(done)
		defer stop()
		work(ctx)
	})
	return job, nil
}

// Job returns one that is running, or is among the last to have ended.
func (c *Call) Job(id string) (*Job, error) {
	j := &c.session.jobs
	j.mu.Lock()
	defer j.mu.Unlock()
	if i := slices.IndexFunc(j.all, func(job *Job) bool { return job.ID == id }); i >= 0 {
		return j.all[i], nil
	}
	return nil, fault.New(fault.NotFound, "Nothing has the id %q: it ended long ago, or with an earlier server. Start it again.", termtext.Line(id, 40))
}
