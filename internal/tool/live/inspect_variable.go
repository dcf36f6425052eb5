package live

import (
	"context"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// InspectVariable shows one value in depth.
var InspectVariable = tool.Define(tool.Definition[inspectArguments, Inspection]{
	Spec: tool.Spec{
		Name: "inspect_variable", Title: "Inspect a variable", Effect: tool.Reads, Kernel: tool.NeedsKernel,
		Description: "Show one value in depth: repr, shape, keys, dtypes, attributes. Page through rows, items or keys, or get column statistics. Works while a cell runs.",
	},
	Run: inspectVariable,
})

type inspectArguments struct {
	Name    string   `json:"name" required:"yes" help:"A name, or a path like model.layers[0], df[\"price\"], xs[-5:] or In[3]; never evaluated"`
	Offset  *int     `json:"offset" help:"First row, item or key, from 0"`
	Limit   int      `json:"limit" min:"1" help:"Rows, items or keys to show"`
	Columns []string `json:"columns" help:"Only these column labels"`
	Stats   bool     `json:"stats" help:"Per-column nulls, range, mean and most frequent values"`
	Frame   *int     `json:"frame" help:"Look the name up in this frame of the stack"`
}

const detailListChars = 900

// Inspection is what InspectVariable returns.
type Inspection struct {
	inspect.Value
	Age    Age  `json:"-"`
	Python bool `json:"-"`
}

func inspectVariable(ctx context.Context, c *tool.Call, arguments inspectArguments) (Inspection, error) {
	request := inspect.ValueRequest{
		Name: arguments.Name, Limit: arguments.Limit, Columns: arguments.Columns, Stats: arguments.Stats, Frame: arguments.Frame,
		Page: arguments.Offset != nil || arguments.Limit > 0 || len(arguments.Columns) > 0 && !arguments.Stats,
	}
	if arguments.Offset != nil {
		request.Offset = *arguments.Offset
	}
	value, err := c.Kernel.Value(ctx, request)
	return Inspection{value, ageOf(c, value.Answer), c.Kernel.Language() == "python"}, err
}

// Text leaves out what a table's header repeats.
func (i Inspection) Text(to tool.Audience) string {
	value, text := i.Value, i.Age.begin()
	if to == tool.Agent && i.Python {
		value = condense(value)
	}
	text.Line("Name: " + value.Name)
	if value.Type != "" { // a kernel without a probe does not tell it
		text.Line("Type: " + value.Type)
	}
	if strings.Contains(value.Repr, "\n") {
		text.Line("Value:\n" + value.Repr) // on its own lines, a table stays aligned
	} else {
		text.Line("Value: " + value.Repr)
	}
	// Someone who is paging has seen these, and the table's header names the columns.
	tabular := value.Page != nil || value.Stats != nil
	if lines := details(value, tabular); len(lines) > 0 {
		text.Line("Details:\n" + page.Indent(strings.Join(lines, "\n"), "  "))
	}
	if len(value.Attributes) > 0 && !tabular {
		text.Line("Attributes: " + page.JoinUpTo(value.Attributes, len(value.Attributes)+value.OmittedAttributes, detailListChars))
	}
	if value.Source != "" {
		text.Line("Source:\n" + page.Indent(value.Source, "  "))
	}
	if value.Stats != nil {
		if more := value.Stats.Total - int64(writeTable(text, "Stats:", value.Stats)); more > 0 {
			text.Linef("... and %d more columns: name them with columns.", more)
		}
	}
	if value.Page != nil {
		writeRows(text, to, value.Page)
	}
	for _, note := range value.Notes {
		text.Line("Note: " + note)
	}
	return text.String()
}

func details(value inspect.Value, brief bool) (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	addList := func(label string, items []string, total int64) {
		if len(items) > 0 && !brief {
			add(label, "["+page.JoinUpTo(items, max(len(items), int(total)), detailListChars)+"]")
		}
	}
	var length, width int64
	if value.Length != nil {
		length = *value.Length
		add("length", strconv.FormatInt(length, 10))
	}
	if len(value.Shape) == 2 {
		width = value.Shape[1]
	}
	addList("keys", value.Keys, length)
	add("shape", shape(value.Shape))
	addList("columns", value.Columns, width)
	if len(value.Columns) == 0 {
		width = 0
	}
	if usual := usualDtype(value.Columns, value.Dtypes); usual != "" && !brief && int(width) == len(value.Dtypes) {
		add("dtypes", usual)
	} else {
		addList("dtypes", value.Dtypes, width)
	}
	add("signature", value.Signature)
	add("doc", strings.TrimSpace(page.Indent(value.Doc, "  ")))
	return lines
}

func shape(sizes []int64) string {
	parts := make([]string, len(sizes))
	for i, size := range sizes {
		parts[i] = strconv.FormatInt(size, 10)
	}
	switch len(parts) {
	case 0:
		return ""
	case 1:
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func writeRows(text *page.Builder, to tool.Audience, rows *inspect.Table) {
	if len(rows.Rows) == 0 {
		return // the probe's note says why
	}
	next := rows.Offset + writeTable(text, "Rows:", rows)
	if more := rows.Total - int64(next); more > 0 {
		text.Linef("... and %d more: pass %s.", more, to.Hint("offset", next))
	}
}

// writeTable leaves cells unpadded, as alignment would cost a model tokens and tell it nothing.
func writeTable(text *page.Builder, title string, table *inspect.Table) (shown int) {
	text.Line(title)
	text.Line("  " + strings.Join(table.Header, " | "))
	return text.Fill(len(table.Rows), func(i int) string { return "  " + strings.Join(table.Rows[i], " | ") })
}
