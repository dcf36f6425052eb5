package inspect

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// maxDescriptionBytes keeps a Value's Repr, with the note on what was cut, within its limit.
const maxDescriptionBytes = 9000

// plainName admits nothing that could run if a kernel evaluates what it is asked about, not even a getter.
var plainName = regexp.MustCompile(`^[\pL_$][\pL\pM\pN_$]*$`)

// needsProbe names the operations for a user.
var needsProbe = map[Operation]string{
	opVariables:   "Listing variables",
	opStack:       "Showing the stack",
	opEnvironment: "Describing the environment",
	opHistory:     "Recovering earlier cells",
	OpLedger:      "Comparing with the notebook",
	OpDraw:        "Drawing a variable",
	"sizes":       "Measuring variables",
	"sample":      "Sampling the running cell",
}

func unsupportedIn(kernel string, operation Operation) error {
	return &failure{kind: ErrUnsupported, message: fmt.Sprintf("%s is not supported in this kernel (%.60s). "+
		"Its output and images can still be read, and code can be run in it.", cmp.Or(needsProbe[operation], "This"), kernel)}
}

// plainAsker serves a kernel that takes no probe, with what the messaging protocol itself offers.
type plainAsker struct {
	link *link
	name string
}

func (p *plainAsker) ask(ctx context.Context, q question) ([]byte, error) {
	if q.operation != opValue {
		return nil, unsupportedIn(p.name, q.operation)
	}
	var request ValueRequest
	if err := json.Unmarshal([]byte(q.request), &request); err != nil {
		return nil, err
	}
	name := strings.TrimSpace(request.Name)
	switch {
	case name == "":
		return nil, &failure{kind: ErrInvalid, message: "The name is blank. Pass the name of a variable."}
	case !plainName.MatchString(name) || request.Page || request.Stats || request.Frame != nil:
		return nil, &failure{kind: ErrUnsupported, message: "This kernel (" + p.name + ") can only be asked to describe " +
			"a plain name, with no path, paging, stats or frame. Pass the name alone, or run code that prints what you need."}
	}
	description, err := p.describe(ctx, name)
	if err != nil {
		return nil, err
	}
	return json.Marshal(Value{Name: name, Repr: description, Notes: []string{"This is the kernel's own description of the name."}}, anyText)
}

func (p *plainAsker) describe(ctx context.Context, name string) (string, error) {
	var content struct {
		Found bool `json:"found"`
		Data  struct {
			Text     string `json:"text/plain"`
			Markdown string `json:"text/markdown"`
		} `json:"data"`
	}
	for {
		if err := p.link.waitConfirmedIdle(ctx); err != nil {
			return "", err
		}
		reply, err := p.link.request(kernelproto.Shell, "inspect_request", map[string]any{
			"code": name, "cursor_pos": utf8.RuneCountInString(name), "detail_level": 0,
		})
		if err != nil {
			return "", err
		}
		if !wasAborted(reply) {
			_ = reply.Decode(&content) // what cannot be read counts as not found
			break
		}
	}
	text := cmp.Or(content.Data.Text, content.Data.Markdown)
	switch {
	case content.Found && text != "":
		return strings.TrimSpace(termtext.Bounded(text, maxDescriptionBytes*2/3, maxDescriptionBytes/3)), nil
	case p.name == kinds.Deno: // which answers every name so
		return "", &failure{kind: ErrUnsupported, message: "Deno's kernel describes no variables. Run code that prints the value."}
	}
	return "", &failure{kind: ErrNotFound, message: fmt.Sprintf("The kernel (%s) has no description of %.100s: "+
		"there is no such name, or it does not describe variables. Check the name, or run code that prints it.", p.name, name)}
}
