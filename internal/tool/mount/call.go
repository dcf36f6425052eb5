package mount

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
)

const callTimeout = 10 * time.Minute

// errNoSession is a server's word that it has forgotten the session, and so did nothing.
var errNoSession = fault.New(fault.Timeout, "The mount's server keeps ending its session, so nothing was done.")

func (m *mount) toolOf(d Declaration) *tool.Tool {
	return tool.Mounted(m.servedName(d.Name), d.Title, d.Description, d.InputSchema, func(c *tool.Call, arguments map[string]any) (tool.Plan[tool.Value], error) {
		if m.set.Follow(); m.life.Err() != nil { // while the user was being asked
			return tool.Plan[tool.Value]{}, fault.New(fault.Denied, "The settings of the mount %s have changed, so nothing was done. Call again.", m.name)
		}
		sent := tool.JSON(arguments) // the very text that the user is shown
		intent := tool.Intent{Action: fmt.Sprintf("call %s of the mount %s", termtext.Line(d.Name, maxNameBytes), m.name), Code: sent, Scope: m.digest + d.Name, Once: true}
		return tool.Plan[tool.Value]{Intent: intent, Run: func(ctx context.Context) (tool.Value, error) {
			answer, err := m.call(ctx, d.Name, sent)
			answer.Content = c.Redactor.Text(answer.Content) // the pipeline's last pass does not know a table's columns
			return answer, err
		}}, nil
	})
}

// call never repeats a request that the server may have acted on.
func (m *mount) call(ctx context.Context, name, arguments string) (answer Answer, err error) {
	request := protocol.CallToolRequest{Params: protocol.CallToolParams{Name: name, Arguments: jsontext.Value(arguments)}}
	send := func(l *link) (err error) {
		answer, err = m.send(ctx, l, request)
		return err
	}
	if err = m.use(ctx, send); errors.Is(err, errNoSession) {
		err = m.use(ctx, send)
	}
	return answer, err
}

func (m *mount) send(caller context.Context, l *link, request protocol.CallToolRequest) (Answer, error) {
	ctx, cancel := context.WithTimeout(caller, callTimeout)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	result, err := within(ctx, func() (*protocol.CallToolResult, error) { return l.client.CallTool(ctx, request) })
	var why string
	switch {
	case err == nil:
		return answerOf(ctx, result, l.hide), nil
	case caller.Err() != nil:
		return Answer{}, caller.Err()
	case m.life.Err() != nil:
		why = "its settings changed"
	case ctx.Err() != nil:
		why = fmt.Sprintf("%.0f minutes passed", callTimeout.Minutes())
	case errors.Is(err, transport.ErrSessionTerminated) && strings.Contains(err.Error(), "failed to send request"): // not while resuming its answer
		m.retire(l)
		return Answer{}, errNoSession
	case !isLost(err):
		if l.program == nil { // some servers refuse a session that they have forgotten in this way
			m.retire(l)
		}
		return Answer{Content: l.hide.text(err.Error()), IsError: true}, nil
	default:
		why = l.explain(err)
	}
	m.retire(l)
	return Answer{}, fault.New(fault.Timeout, "The mount %s gave no answer: %s. The call may or may not have taken effect. The next one connects anew.", m.name, why)
}
