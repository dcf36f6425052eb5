package launch

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

// Spec says how to start a kernel. Find and ForPython return one.
type Spec struct {
	Name        string
	DisplayName string
	Language    string
	Dir         string            // that of its kernel.json; "" if there is none
	Argv        []string          // {connection_file} is the only placeholder left
	Env         map[string]string // a value may hold $NAME or ${NAME}
	ByMessage   bool              // it is interrupted by a message rather than a signal
	Encrypted   bool              // it offers CURVE
}

const fileHolder = "{connection_file}"

// ForPython returns the Spec of the ipykernel that an interpreter has installed.
func ForPython(python string) Spec {
	return Spec{
		Name: defaultName, DisplayName: "Python 3", Language: "python",
		Argv: []string{python, "-m", "ipykernel_launcher", "-f", fileHolder},
	}
}

// Kind returns a constant of package kinds, or "".
func (s Spec) Kind() string { return discovery.KindOfSpec(s.Argv) }

var plainWord = regexp.MustCompile(`^[\w@%+=:,./{}-]+$`)

// Command is all that Start would run, in a shell's notation, for the user to approve.
func (s Spec) Command() string {
	quote := func(word string) string {
		if plainWord.MatchString(word) {
			return word
		}
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var words []string
	for name, value := range s.Env {
		words = append(words, quote(name)+"="+quote(value))
	}
	slices.Sort(words)
	for _, arg := range s.Argv {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// parseSpec reads a kernel.json, and leaves its placeholders.
func parseSpec(data []byte) (Spec, error) {
	spec, provisioner, err := decodeSpec(data)
	if provisioner != "" && provisioner != "local-provisioner" {
		return Spec{}, fmt.Errorf("only Jupyter can run its provisioner, %q", provisioner)
	}
	return spec, err
}

func decodeSpec(data []byte) (_ Spec, provisioner string, err error) {
	var file struct {
		Argv          []string          `json:"argv"`
		DisplayName   string            `json:"display_name"`
		Language      string            `json:"language"`
		Env           map[string]string `json:"env"`
		InterruptMode string            `json:"interrupt_mode"`
		Metadata      struct {
			Encryption  any `json:"supported_encryption"` // a name, or a list of them
			Provisioner struct {
				Name string `json:"provisioner_name"`
			} `json:"kernel_provisioner"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(data, &file, formats.Lenient); err != nil {
		return Spec{}, "", err
	}
	provisioner = file.Metadata.Provisioner.Name
	if len(file.Argv) == 0 || file.Argv[0] == "" {
		return Spec{}, provisioner, errors.New("it has no argv")
	}
	offers, isList := file.Metadata.Encryption.([]any)
	if !isList {
		offers = []any{file.Metadata.Encryption}
	}
	return Spec{
		DisplayName: file.DisplayName, Language: file.Language, Argv: file.Argv, Env: file.Env,
		ByMessage: strings.EqualFold(file.InterruptMode, "message"),
		Encrypted: slices.ContainsFunc(offers, func(offer any) bool {
			name, _ := offer.(string)
			return strings.EqualFold(strings.TrimSpace(name), "curve")
		}),
	}, provisioner, nil
}

// variable follows Python's string.Template.
var variable = regexp.MustCompile(`\$(?:\$|[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)

// environ returns the kernel's environment. Of two entries with one name, the later counts.
func (s Spec) environ(extra []string) []string {
	env := slices.Concat(os.Environ(), extra)
	values := map[string]string{"$": "$"}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	for name, value := range s.Env {
		env = append(env, name+"="+variable.ReplaceAllStringFunc(value, func(reference string) string {
			if value, set := values[strings.Trim(reference[1:], "{}")]; set {
				return value
			}
			return reference
		}))
	}
	// It would make a virtual environment's Python take itself for another.
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PYTHONEXECUTABLE=") })
}
