package execute

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/wire"
)

//go:embed agent.R
var wrapperSource string

// wrapperRequest runs agent.R where no name of the user's can mask one of base R's.
func wrapperRequest(ordered *order) wire.ExecuteRequest {
	source := strings.ReplaceAll(wrapperSource, "\r", "") // R refuses the line ends of a checkout on Windows
	code := wire.SilentMark + "base::eval(base::quote({\n" + source + "}), base::new.env(parent = base::baseenv()))"
	return wire.ExecuteRequest{Code: code, Silent: true, Private: ordered}
}

// expressionRequest calls the runner that the probe has installed. If that has gone, the expression
// does nothing rather than fail, which would overwrite the user's last error.
func expressionRequest(ordered *order) wire.ExecuteRequest {
	encoded, _ := json.Marshal(ordered) // a string and a finite number
	const shell = "(_ for _ in ()).gi_frame.f_builtins['__import__']('IPython').get_ipython()"
	expression := fmt.Sprintf("%s.__dict__.get('_kerneltap', {}).get('runner', lambda _: 0)(b''.fromhex('%x'))", shell, encoded)
	return wire.ExecuteRequest{Silent: true, UserExpressions: map[string]string{guardName: expression}}
}
