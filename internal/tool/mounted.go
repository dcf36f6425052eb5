package tool

import "context"

// Failing is a Value that can stand for a failure which another server reported in its own words.
type Failing interface {
	Failed() bool
}

// Mounted returns a tool of another server, which checks the arguments against the schema itself.
// It counts as one that runs, whatever it claims. Every Registry that is not read-only can call it.
func Mounted(name, title, description string, schema []byte, plan func(c *Call, arguments map[string]any) (Plan[Value], error)) *Tool {
	return &Tool{
		Spec:  Spec{Name: name, Title: title, Description: description, Effect: Runs, Waits: true},
		plans: true, mountedSchema: schema,
		decode: func(arguments map[string]any) (decoded, error) {
			return decoded{plan: func(_ context.Context, c *Call) (Plan[Value], error) { return plan(c, arguments) }}, nil
		},
	}
}

// IsMounted reports whether the tool is another server's.
func (t *Tool) IsMounted() bool { return t.mountedSchema != nil }
