package compat

import (
	"fmt"
	"go/ast"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// printers names what each function of the command prints as JSON.
var printers = map[string]string{
	"kernelsCommand": "kernels", "choiceCommand": "connect, disconnect", "approvalsCommand": "approvals", "answerCommand": "approve, deny",
	"doctorCommand": "doctor", "verifyCommand": "verify", "versionCommand": "version", "rulesCommand": "rules",
	"installKernelCommand": "install-kernel", "setup": "setup", "setupJupyterLab": "setup", "listHosts": "setup without a host",
	"undoCommand": "undo", "write": "audit", "writeReplay": "replay",
}

// TestFrozenJSON reads the shapes from the expressions that are printed, so none can be declared and then drift.
func TestFrozenJSON(t *testing.T) {
	all := shapes{}
	all.addCommands(t, load(t, "cmd/kerneltap"))
	all.addTools(t)
	server := load(t, "mcp")
	each(server.files["resources.go"], func(literal *ast.CompositeLit) { all.addObject("kerneltap://targets", server, literal) })

	var lines []string
	var page strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, all[name].lines(name+": $", "")...)
		page.WriteString(wrap(fmt.Sprintf("%-21s %s", name, all[name].brief())))
	}
	for _, line := range lines {
		if strings.Contains(line, "or null") || regexp.MustCompile(`\.([A-Z]|\w*_)`).MatchString(line) {
			t.Errorf("%s: a member is in camelCase, and is left out rather than null", line)
		}
	}
	Require(t, "json.txt", lines)
	RequireSection(t, "commands.md", "json", "```\n"+page.String()+"```")
}

func wrap(line string) string {
	const width, indent = 118, 24
	if cut := strings.LastIndex(line[:min(len(line), width)], ", "); len(line) > width && cut > indent {
		return line[:cut+1] + "\n" + wrap(strings.Repeat(" ", indent)+line[cut+2:])
	}
	return line + "\n"
}

func (s *source) functions() map[*ast.FuncDecl]bool {
	functions := map[*ast.FuncDecl]bool{}
	for _, file := range s.files {
		each(file, func(f *ast.FuncDecl) { functions[f] = true })
	}
	return functions
}

// expression also sees into a map[string]any literal, and into a function of the package that returns any.
func (all shapes) expression(s *source, e ast.Expr) *shape {
	if literal, ok := e.(*ast.CompositeLit); ok && isObject(s, e) {
		object := &shape{kind: "object"}
		for _, element := range literal.Elts {
			pair := element.(*ast.KeyValueExpr)
			object.members = append(object.members, member{s.text(pair.Key), false, all.expression(s, pair.Value)})
		}
		return object
	}
	found := all.of(s.TypeOf(e))
	if call, ok := e.(*ast.CallExpr); ok && found.kind == "any" {
		for f := range s.functions() {
			if f.Name.Name == lastName(call.Fun) {
				return all.returned(s, f)
			}
		}
	}
	return found
}

func (all shapes) returned(s *source, f *ast.FuncDecl) *shape {
	return all.expression(s, f.Body.List[len(f.Body.List)-1].(*ast.ReturnStmt).Results[0])
}

func isObject(s *source, e ast.Expr) bool { return s.TypeOf(e).String() == "map[string]any" }

func (all shapes) addObject(name string, s *source, literal *ast.CompositeLit) {
	if isObject(s, literal) {
		all.add(name, all.expression(s, literal))
	}
}

func (all shapes) addCommands(t *testing.T, s *source) {
	for f := range s.functions() {
		each(f, func(call *ast.CallExpr) {
			if called := lastName(call.Fun); called != "printJSON" && called != "writeJSON" {
				return
			}
			// What is not an object here is SARIF, or a tool's answer passed on.
			if printed := all.expression(s, call.Args[len(call.Args)-1]); printed.kind == "object" {
				if printers[f.Name.Name] == "" {
					t.Errorf("%s prints JSON: name its command in printers", f.Name)
				}
				all.add(printers[f.Name.Name], printed)
			}
		})
	}
}

func (all shapes) addTools(t *testing.T) {
	pipeline := load(t, "internal/tool")
	for f := range pipeline.functions() {
		if f.Name.Name == "Envelope" {
			all.add("a live command", all.returned(pipeline, f))
		}
	}
	fitted := all.of(load(t, "internal/tool/saved").Scope().Lookup("Fitted").Type())
	all.add("every nb_ answer", fitted)
	for _, one := range registered() {
		if slices.Contains(textOnly, one.Name) {
			continue
		}
		value := reflect.TypeOf(one.Zero)
		answer := all.of(load(t, strings.TrimPrefix(value.PkgPath(), module)).Scope().Lookup(value.Name()).Type())
		if _, fits := value.FieldByName("Fitted"); fits {
			answer.members = answer.members[len(fitted.members):]
		}
		all.add(one.Name, answer)
	}
}

// textOnly are the tools whose value no command prints as JSON: MCP gives their text.
var textOnly = []string{"edit_cells", "nb_read", "nb_replay", "run_cells", "open_notebook", "save_image"}
