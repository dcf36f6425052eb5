package settings

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"
)

// MountSeparator stands between a mount's name and its tool's. No mount's name holds it or ends in half of it.
const MountSeparator = "__"

const maxMountName = 24

var (
	mountName = regexp.MustCompile(`^[A-Za-z](_?[A-Za-z0-9-])*$`)
	envName   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
)

// Mount is another MCP server that the user has named. As with a Server, its ${VARIABLES} are expanded only on use.
type Mount struct {
	Name string

	command, url *value // one is nil
	args         []value
	env, headers map[string]value
}

// Endpoint is how to reach a Mount: by Command or by URL. Any of it may be secret.
type Endpoint struct {
	Command string
	Args    []string
	Env     map[string]string
	// Dir is the folder of the settings file. In the workspace, a cloned repository could stand in for a module or a package.
	Dir     string
	URL     string
	Headers map[string]string
	// Expanded has the values of the variables that Env, URL and Headers use.
	Expanded map[string]string
}

// Endpoint fails if a variable is not set.
func (m Mount) Endpoint() (e Endpoint, err error) {
	keep := func(text string, problem error) string {
		if err == nil {
			err = problem
		}
		return text
	}
	e = Endpoint{Env: map[string]string{}, Headers: map[string]string{}, Expanded: map[string]string{}}
	secret := func(v value) string {
		for _, reference := range variablePattern.FindAllString(v.node.Value, -1) {
			name := reference[2 : len(reference)-1]
			e.Expanded[name] = os.Getenv(name)
		}
		return keep(v.expand(v.node.Value))
	}
	if m.url != nil {
		e.URL = secret(*m.url)
	} else {
		e.Dir, e.Command = filepath.Dir(m.command.path), keep(m.command.expandedPath())
		if filepath.Base(e.Command) != e.Command {
			e.Command = joinRelative(e.Dir, e.Command)
		}
	}
	for _, arg := range m.args {
		e.Args = append(e.Args, keep(arg.expandedPath()))
	}
	for _, name := range slices.Sorted(maps.Keys(m.env)) {
		e.Env[name] = secret(m.env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(m.headers)) {
		e.Headers[name] = strings.TrimSpace(secret(m.headers[name]))
	}
	return e, err
}

// MayNameMounted reports whether a glob could match a tool of some mount, whose tools are not known yet.
func (s Settings) MayNameMounted(glob string) bool {
	return slices.ContainsFunc(s.Mounts, func(m Mount) bool {
		wild := strings.IndexAny(glob, `*?[\`)
		return strings.HasPrefix(glob, m.Name+MountSeparator) || wild >= 0 && strings.HasPrefix(m.Name+MountSeparator, glob[:wild])
	})
}

// setMounts quotes no value in an error, as any may hold a token.
func (l *loader) setMounts(v value) error {
	if !v.trusted { // whatever shape a cloned repository gives the key
		l.ignore(v, "only your own settings can name mounts")
		return nil
	}
	items, err := v.list("")
	if err != nil {
		return v.errorf("%s must be a list such as [{name: git, command: mcp-server-git}]", v.name)
	}
	for _, item := range items {
		mount, err := l.readMount(item)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(l.Mounts, func(other Mount) bool { return strings.EqualFold(other.Name, mount.Name) }) {
			return item.errorf("two mounts are named %s; rename one", mount.Name)
		}
		l.Mounts = append(l.Mounts, mount)
	}
	return nil
}

func (l *loader) readMount(item value) (m Mount, err error) {
	if item.node.Kind != yaml.MappingNode || slices.ContainsFunc(slices.Collect(slices.Chunk(item.node.Content, 2)), hasOddKey) {
		return m, item.errorf("%s must hold name, command, args and env, or name, url and headers, each with a colon and a space after it", item.name)
	}
	err = keys{
		"name":    func(_ *loader, v value) (err error) { m.Name, err = v.text("some text"); return err },
		"command": keepText(&m.command),
		"args":    func(_ *loader, v value) (err error) { m.args, err = v.scalars(); return err },
		"env":     keepPairs(&m.env, envName.MatchString),
		"url":     keepText(&m.url),
		"headers": keepPairs(&m.headers, httpguts.ValidHeaderFieldName),
	}.apply(l, item)
	switch {
	case err != nil:
		return m, err
	case !mountName.MatchString(m.Name) || len(m.Name) > maxMountName:
		return m, item.errorf("%s needs a name of at most %d letters, digits and hyphens that starts with a letter; single underscores may join them", item.name, maxMountName)
	case (m.command == nil) == (m.url == nil):
		return m, item.errorf("%s needs either a command or a url", item.name)
	case m.url == nil && m.headers != nil, m.url != nil && (m.args != nil || m.env != nil):
		return m, item.errorf("%s: args and env go with a command, and headers with a url", item.name)
	case m.url != nil && !isWebAddress(m.url.node.Value):
		return m, item.errorf("%s needs a url that starts with https:// or http://", item.name)
	}
	return m, nil
}

func isScalar(v value) bool { return v.node.Kind == yaml.ScalarNode && !isNull(v.node) }

func (v value) scalars() ([]value, error) {
	items, err := v.list("")
	if err != nil || slices.ContainsFunc(items, func(item value) bool { return !isScalar(item) }) {
		return nil, v.errorf("%s must be a list of words, such as [--port, 8080]; put one with ~, a colon or braces in quotes", v.name)
	}
	return items, nil
}

func keepPairs(into *map[string]value, validName func(string) bool) func(*loader, value) error {
	return func(_ *loader, v value) error {
		malformed := v.errorf(`%s must be lines of "NAME: value", each name once`, v.name)
		if v.node.Kind != yaml.MappingNode {
			return malformed
		}
		*into = map[string]value{}
		for pair := range slices.Chunk(v.node.Content, 2) {
			name := pair[0].Value
			item := newValue(v.source, fmt.Sprintf("%s.%s", v.name, name), pair[1])
			if _, repeated := (*into)[name]; repeated || !validName(name) || !isScalar(item) {
				return malformed
			}
			(*into)[name] = item
		}
		return nil
	}
}
