package outputs

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// The types of output.
const (
	Stream  = "stream"
	Display = "display_data"
	Result  = "execute_result"
	Error   = "error"
)

// outputOverhead is charged for each output, so that endless empty ones meet the limit too.
const outputOverhead = 512

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// Bundle holds a JSON value for each MIME type.
type Bundle map[string]jsontext.Value

// Output is one output of a cell, in the terms of nbformat 4. Its maps and slices are never changed.
type Output struct {
	Type string `json:"-"`

	Name string `json:"name"` // of a stream: stdout or stderr
	Text string `json:"text"`

	Data     Bundle `json:"data"`
	Metadata Bundle `json:"metadata"`
	Count    int    `json:"execution_count"`

	ErrorName  string   `json:"ename"`
	ErrorValue string   `json:"evalue"`
	Traceback  []string `json:"traceback"`
}

// UnmarshalJSON takes anything but an object for an empty one: IRkernel writes that as [].
func (b *Bundle) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '{' {
		return nil
	}
	return json.Unmarshal(data, (*map[string]jsontext.Value)(b), lenient)
}

// decode reads an output, or the wait of a clear_output.
func decode(m *kernelproto.Message) (next item, wait bool, err error) {
	var content struct {
		Output
		Wait      bool   `json:"wait"`
		Transient Bundle `json:"transient"`
	}
	err = m.Decode(&content)
	next.Output = content.Output
	next.Type = m.Header.Type
	_ = json.Unmarshal(content.Transient["display_id"], &next.displayID, lenient) // most have none
	return next, content.Wait, err
}

func (o Output) size() int {
	size := outputOverhead + len(o.Text) + len(o.ErrorName) + len(o.ErrorValue)
	for _, bundle := range []Bundle{o.Data, o.Metadata} {
		for name, value := range bundle {
			size += len(name) + len(value)
		}
	}
	for _, line := range o.Traceback {
		size += len(line)
	}
	return size
}

// members are exactly those that nbformat's schema gives the output's type.
func (o Output) members() map[string]any {
	switch o.Type {
	case Stream:
		return map[string]any{"output_type": o.Type, "name": o.Name, "text": o.Text}
	case Error:
		return map[string]any{"output_type": o.Type, "ename": o.ErrorName, "evalue": o.ErrorValue, "traceback": o.Traceback}
	case Result:
		var count any
		if o.Count > 0 {
			count = o.Count
		}
		return map[string]any{"output_type": o.Type, "data": o.Data, "metadata": o.Metadata, "execution_count": count}
	}
	return map[string]any{"output_type": o.Type, "data": o.Data, "metadata": o.Metadata}
}

// Cell is what one execute request has produced so far.
type Cell struct {
	Count   int // the execution count, or 0
	Outputs []Output
	// Incomplete is set if output was cut or lost. A line in Outputs says so too.
	Incomplete bool
	// Updatable is set if it has a display that a later cell can change.
	Updatable bool
}

// JSON returns the outputs as the array of a notebook's cell.
func (c Cell) JSON() []byte {
	list := make([]map[string]any, len(c.Outputs))
	for i, output := range c.Outputs {
		list[i] = output.members()
	}
	encoded, _ := json.Marshal(list, lenient) // every raw value in it has been parsed
	return encoded
}
