package execute

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

type executeReply struct {
	Status     string    `json:"status"`
	ErrorName  string    `json:"ename"`
	ErrorValue string    `json:"evalue"`
	Payloads   []payload `json:"payload"`
	// Expressions has guardName when there was no guard to take it out of the request.
	Expressions map[string]expressionValue `json:"user_expressions"`
	// Guard is set when the guard answered without running anything.
	Guard *struct {
		Clock float64 `json:"clock"`
	} `json:"kerneltap"`

	reported bool // by agent.R
}

type expressionValue struct {
	Data struct {
		// Reply is from a guard that cannot shape the kernel's own reply.
		Reply *executeReply `json:"application/vnd.kerneltap+json"`
	} `json:"data"`
}

// normalize returns the reply that a guard would have sent if it could.
func (r executeReply) normalize() executeReply {
	if inner := r.Expressions[guardName].Data.Reply; inner != nil {
		return *inner
	}
	for _, p := range r.Payloads {
		if p.Reply != nil {
			p.Reply.Payloads, p.Reply.reported = r.Payloads, true
			return *p.Reply
		}
	}
	return r
}

type payload struct {
	Source     string        `json:"source"`
	Report     string        `json:"report"`
	KeepKernel bool          `json:"keepkernel"`
	Reply      *executeReply `json:"kerneltap"` // as in expressionValue
	Data       struct {
		Text string `json:"text/plain"`
	} `json:"data"`
}

// request is an execute_request on shell. Its reply is awaited even after the caller has gone.
type request struct {
	id    string
	done  chan struct{} // closed once one of the next two is set
	reply executeReply
	lost  bool // the connection ended first
	fatal bool // and so did the kernel, which a lost websocket does not imply
}

func (r *Runner) send(ctx context.Context, content wire.ExecuteRequest) (*request, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A write that ctx cut short would leave it unknown whether the kernel has the code.
	writing, cancel := context.WithTimeout(r.life, askTimeout)
	defer cancel()
	restarts := r.client.Status().Restarts
	call, err := r.client.Send(writing, kernelproto.Shell, "execute_request", content)
	if err != nil {
		return nil, err
	}
	sent := &request{id: call.ID, done: make(chan struct{})}
	go func() {
		defer close(sent.done)
		reply, err := call.Reply(r.life)
		if sent.lost = err != nil; !sent.lost {
			_ = reply.Decode(&sent.reply) // other kernels' payloads may have other shapes
			sent.reply = sent.reply.normalize()
			return
		}
		status := r.client.Status()
		sent.fatal = gone(status) || status.Restarts > restarts
	}()
	return sent, nil
}

func (r *request) answered() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}
