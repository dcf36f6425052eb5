package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

const (
	// memoryCap is the address space allowed beyond an idle server's. A limit on data would not
	// hold: Linux lets it be exceeded inside a range that is reserved already, as Go's heap is.
	memoryCap = 384 << 20
	// pastTheCap is the size of an input that the command would die of holding. Go reserves 64 MiB at a time.
	pastTheCap = memoryCap + 128<<20
)

// capped runs the command under a limit on its memory.
type capped struct {
	*kerneltest.Sandbox
	t     *testing.T
	limit string // for `ulimit -v`
}

func (c capped) command(arguments ...string) *exec.Cmd {
	// The stacks of threads count too, so they are made small and few, and share one heap for C.
	script := fmt.Sprintf(`ulimit -s 1024 && ulimit -v %s && exec "$0" "$@"`, c.limit)
	cmd := c.Command("sh", append([]string{"-c", script, kerneltest.Binary(c.t)}, arguments...)...)
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
	return cmd
}

func addressSpaceLimit(t *testing.T) string {
	t.Helper()
	idle := capped{kerneltest.NewSandbox(t), t, "unlimited"}.command("mcp")
	startAgentCommand(t, idle).call("list_variables", nil).succeeds()
	return fmt.Sprint((memoryFigure(t, idle.Process.Pid, "VmSize") + memoryCap) >> 10)
}

func (c capped) start(stdin io.Reader, arguments ...string) *command {
	started := &command{Cmd: c.command(arguments...), t: c.t}
	started.Stdin = stdin
	return started.start()
}

func (c capped) run(status int, stdin io.Reader, arguments ...string) string {
	ended := c.start(stdin, arguments...).exits(status)
	return ended.stdout.String() + ended.stderr.String()
}

func (c capped) write(name, content string) {
	writeFile(c.t, filepath.Join(c.Workspace, name), content)
}

// grow makes a file huge, without using the disk.
func (c capped) grow(path string) { must(c.t, os.Truncate(path, 1<<30)) }

// blanks is an endless stream that JSON allows anywhere.
type blanks struct{}

var manyBlanks = bytes.Repeat([]byte{' '}, 1<<16)

func (blanks) Read(buffer []byte) (int, error) { return copy(buffer, manyBlanks), nil }

func padded(start, end string) io.Reader {
	return io.MultiReader(strings.NewReader(start), io.LimitReader(blanks{}, pastTheCap), strings.NewReader(end))
}

func withFile(name, content string, arguments ...string) func(capped) string {
	return func(c capped) string {
		c.write(name, content)
		return c.run(2, nil, arguments...)
	}
}

func withHugeFile(name string, arguments ...string) func(capped) string {
	return func(c capped) string {
		c.write(name, "{")
		c.grow(filepath.Join(c.Workspace, name))
		return c.run(2, nil, arguments...)
	}
}

func withNotebook(cells string) func(capped) string {
	return withFile("a.ipynb", `{"nbformat":4,"cells":[`+cells+`]}`, "audit", "a.ipynb")
}

func withServer(handle http.HandlerFunc) func(capped) string {
	return func(c capped) string {
		server := httptest.NewServer(handle)
		defer server.Close()
		return c.run(2, nil, "connect", server.URL)
	}
}

func withBody(length int64) func(capped) string {
	return func(c capped) string {
		server := c.start(nil, "mcp", "--http", "127.0.0.1:0")
		server.awaitPrinted("Bearer ")
		words := strings.Fields(server.stdout.String())
		client := httpAgent{c.t, words[0], http.Header{"Authorization": {"Bearer " + words[3]}, "Content-Type": {"application/json"}}}
		status, text := client.post("", func(r *http.Request) {
			r.Body, r.ContentLength, r.GetBody = io.NopCloser(padded("", "")), length, nil
		})
		requireParts(c.t, client.request("initialize", args{"protocolVersion": "2025-06-18"}), "serverInfo")
		return fmt.Sprint(status, " ", text)
	}
}

func aliasBomb() string {
	text := "a0: &a0 x\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

const kernelTricks = `
import base64, struct, zlib
from IPython.display import display
def show(mime, data):
    display({mime: data}, raw=True)
def png(side):
    chunk = lambda body: struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    head = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT" + zlib.compress(bytes(99)))).decode()
def publish(size):
    kernel = get_ipython().kernel
    kernel.session.send(kernel.iopub_socket, "stream", {}, buffers=[bytes(size)])
`

// Only running out of memory or a hang can fail a case for its cost: nothing is timed.
func TestEachLimitRefusesUnderAMemoryCap(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	shared := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, shared, kerneltest.Current(t), "a.ipynb")
	kernel.MustRun(kernelTricks)
	allowed := addressSpaceLimit(t)
	attach := func(c capped) *agent {
		a := startAgentCommand(c.t, capped{shared, c.t, c.limit}.command("mcp"))
		a.call("list_variables", nil).succeeds()
		return a
	}
	withCell := func(code, tool string) func(capped) string {
		return func(c capped) string {
			a := attach(c)
			a.run(kernel, code)
			return a.call(tool, nil).text
		}
	}
	withLostMessage := func(c capped) string {
		a := attach(c)
		count := kernel.Run(fmt.Sprintf("publish(%d)", pastTheCap)).Count
		ended := regexp.MustCompile(fmt.Sprintf(`In\[%d\] by person, ok in [^,]*, some output may be missing`, count))
		return a.untilMatch(ended, "get_activity", nil).text
	}
	// The records before the refused one must still be read.
	withRecord := func(length int, payload string) func(capped) string {
		return func(c capped) string {
			journal, err := os.ReadFile(filepath.Join(kerneltest.Root(c.t), "testdata", "stored", "journal-v1", "journal"))
			must(c.t, err)
			journal = binary.BigEndian.AppendUint32(journal, uint32(length))
			journal = binary.BigEndian.AppendUint32(journal, crc32.Checksum([]byte(payload), crc32.MakeTable(crc32.Castagnoli)))
			entry := choices.In(c.StateDir).Of(kernel.ConnectionFile)
			must(c.t, entry.Choose(choices.Connected))
			path := filepath.Join(entry.Dir, "journal")
			writeFile(c.t, path, string(journal)+payload)
			c.grow(path)
			return c.run(0, nil, "activity", "--kernel", kernel.ConnectionFile, "--limit", "20")
		}
	}
	const longList = "\x81\xa7message\x81\xa7buffers\xdd\x7f\xff\xff\xff"
	deepList := "\x81\xa1a" + strings.Repeat("\x91", 16<<20)

	for _, limit := range []struct {
		name, answer string
		exceed       func(capped) string
	}{
		{"the cap itself is real", "out of memory", func(c capped) string {
			c.write("mine.yaml", "notebook: {maxBytes: 2000000000}")
			return withHugeFile("a.ipynb", "audit", "a.ipynb", "--config", "mine.yaml")(c)
		}},
		{"notebook size", "the limit is 104857600", withHugeFile("a.ipynb", "audit", "a.ipynb")},
		{"notebook nesting", "1,000", withNotebook(`{"metadata":{"a":` + strings.Repeat("[", 8<<20))},
		{"cells", "more than 50,000 cells", withNotebook(strings.Repeat(`{},`, 4<<20) + "{}")},
		{"outputs", "more than 500,000 outputs", withNotebook(`{"cell_type":"code","outputs":[` + strings.Repeat(`{},`, 4<<20) + "{}]}")},
		{"evidence record", "too large", withHugeFile("a.json", "verify", "a.json")},
		{"settings size", "larger than 256 KiB", withHugeFile("kerneltap.yaml", "kernels")},
		{"settings aliases", "once its aliases are expanded", withFile("kerneltap.yaml", aliasBomb(), "kernels")},
		{"settings nesting", "not valid YAML", withFile("kerneltap.yaml", strings.Repeat("[", 250<<10), "kernels")},
		{"a host's settings", "larger than 1 MiB", withHugeFile(".mcp.json", "setup", "claude-code")},
		{"connection file", "small regular file", withHugeFile("kernel-1.json", "vars", "--kernel", "./kernel-1.json")},
		{"code on stdin", "16 MiB", func(c capped) string { return c.run(2, padded("", ""), "exec", "-") }},
		{"MCP request line", `"id":7,"error":{"code":-32600,"message":"The request is over 16 MiB`, func(c capped) string {
			said := c.run(0, padded(`{"jsonrpc":"2.0","id":7,"method":"ping"`, "}\n"+`{"jsonrpc":"2.0","id":8,"method":"ping"}`), "mcp")
			requireParts(c.t, said, `"id":8,"result"`)
			return said
		}},
		{"HTTP body", "413 ", withBody(pastTheCap)},
		{"HTTP body of no stated length", "request body too large", withBody(-1)},
		{"a server's answer", "which is too much", withServer(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.Copy(w, padded("[", "]"))
		})},
		{"a server's headers", "headers exceeded", withServer(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Padding", strings.Repeat("a", 1<<20))
		})},
		{"message", "1 message from the kernel could not be read", withLostMessage},
		{"image size", "the limit is 32 MiB", withCell(`show("image/png", "A" * (33 << 20))`, "get_activity")},
		{"chart size", "the limit is 32 MiB", withCell(`show("application/vnd.vegalite.v5+json", {"mark": "A" * (33 << 20)})`, "get_activity")},
		{"claimed pixels", "the limit is 40 million pixels", withCell(`show("image/png", png(30_000))`, "get_images")},
		{"journal record", "6 * 7", withRecord(pastTheCap, "")},
		{"a list in a journal", "6 * 7", withRecord(len(longList), longList)},
		{"nesting in a journal", "6 * 7", withRecord(len(deepList), deepList)},
	} {
		t.Run(limit.name, func(t *testing.T) {
			requireParts(t, limit.exceed(capped{kerneltest.NewSandbox(t), t, allowed}), limit.answer)
		})
	}
}
