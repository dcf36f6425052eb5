package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func ping(id string) string     { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }
func pong(id string) string     { return `{"jsonrpc":"2.0","id":` + id + `,"result":{}}` }
func batch(of ...string) string { return "[" + strings.Join(of, ",") + "]" }

func cancel(id string) string {
	return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

func initialize(revision string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"t","version":"0"}}}`, revision)
}

func TestWhichRepliesReachTheClient(t *testing.T) {
	question := `{"jsonrpc":"2.0","id":1,"method":"elicitation/create"}`
	const big, bigger, refusal = "9007199254740992", "9007199254740993", `{"jsonrpc":"2.0","id":null,"error":{}}`
	for name, c := range map[string]struct{ steps, want []string }{ // "<" is from the client, ">" from the library
		"cancelled":                  {[]string{"<" + ping("1"), "<" + ping(`"1"`), "<" + cancel("1"), ">" + pong("1"), ">" + pong(`"1"`)}, []string{pong(`"1"`)}},
		"an id spelt two ways":       {[]string{"<" + ping(`"<"`), "<" + cancel(`"<"`), ">" + pong(`"\u003c"`)}, nil},
		"cancelled late, and reused": {[]string{"<" + ping("1"), ">" + pong("1"), "<" + cancel("1"), "<" + ping("1"), ">" + pong("1")}, []string{pong("1"), pong("1")}},
		"our question's id is ours":  {[]string{"<" + ping("1"), "<" + cancel("1"), ">" + question, "<" + pong("1"), ">" + pong("1")}, []string{question}},
		"a batch":                    {[]string{"<" + batch(ping("1"), ping("2")), "<" + ping("3"), ">" + pong("2"), ">" + pong("3"), ">" + pong("1")}, []string{pong("3"), batch(pong("2"), pong("1"))}},
		"a batch, cancelled in part": {[]string{"<" + batch(ping("1"), ping("2"), cancel("2")), ">" + pong("1"), ">" + pong("2")}, []string{batch(pong("1"))}},
		"ids that are one float":     {[]string{"<" + ping(big), "<" + ping(bigger), "<" + cancel(big), ">" + pong(bigger), ">" + pong(big)}, []string{pong(bigger)}},
		"a batch with a misfit":      {[]string{"<" + batch(ping("1"), `{"jsonrpc":2.0,"id":2,"method":"ping"}`), ">" + refusal, ">" + pong("1")}, []string{refusal, batch(pong("1"))}},
		"a batch with an answer":     {[]string{"<" + batch(ping("1"), `{"jsonrpc":"2.0","id":2,"method":"ping","result":{}}`), ">" + pong("1")}, []string{batch(pong("1"))}},
		"a batch, cancelled whole":   {[]string{"<" + batch(ping("1")), "<" + cancel("1"), ">" + pong("1")}, nil},
	} {
		var out bytes.Buffer
		e := &exchange{out: &out, open: map[string]*openRequest{}}
		for _, step := range c.steps {
			if line := []byte(step[1:] + "\n"); step[0] == '<' {
				e.receive(line)
			} else if _, err := e.Write(line); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Fields(out.String()); !slices.Equal(got, c.want) || len(e.open) > 0 {
			t.Errorf("%s: got %v, want %v; still open: %v", name, got, c.want, e.open)
		}
	}
}

func TestAClientMayWriteWhileAReplyWaits(t *testing.T) {
	replies, out := io.Pipe()
	defer replies.Close()
	e := &exchange{out: out, open: map[string]*openRequest{}}
	go func() { _, _ = e.Write([]byte(pong("1"))) }()
	if _, err := replies.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if got := e.receive([]byte(ping("2"))); string(got) != ping("2") {
		t.Errorf("got %s", got)
	}
}

func FuzzSplitBatch(f *testing.F) {
	for _, seed := range []string{batch(ping("1"), cancel("1")), " [ {} ]\n", "[]", "[1]", "[{}]x", "[{},]", "[{}", batch(slices.Repeat([]string{"{}"}, maxBatch+1)...)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want []json.RawMessage
		if json.Unmarshal(data, &want) != nil || len(want) > maxBatch || slices.ContainsFunc(want, func(m json.RawMessage) bool { return m[0] != '{' }) {
			want = nil
		}
		if got := splitBatch(data); fmt.Sprintf("%s", got) != fmt.Sprintf("%s", want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func isolated(t *testing.T) Options {
	for _, name := range []string{"JUPYTER_RUNTIME_DIR", "KERNELTAP_STATE_DIR", "KERNELTAP_SEARCH_DIR"} {
		t.Setenv(name, t.TempDir())
	}
	return Options{Workspace: t.TempDir()}
}

func requireText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in %s", part, text)
		}
	}
}

func TestEachRevisionWithAHandshakeOverStdio(t *testing.T) {
	options := isolated(t)
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
		requests := strings.Join([]string{initialize(revision), "", batch(ping("1"), cancel("9")),
			`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_variables"}}`,
			`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"interrupt_kernel","arguments":"{\"kernel\":\"b\"}"}}`,
		}, "\n")
		var out bytes.Buffer
		if err := ServeStdio(t.Context(), strings.NewReader(requests), &out, options); err != nil {
			t.Fatal(err)
		}
		requireText(t, out.String(), `"protocolVersion":"`+revision, batch(pong("1"))+"\n", "targets: []", "INVALID_INPUT: The arguments must be a JSON object")
		if lines := strings.Count(out.String(), "\n"); lines != 4 {
			t.Errorf("%d replies to 4 requests: %s", lines, &out)
		}
	}
}

func TestBatchesOverHTTP(t *testing.T) {
	const token = "0123456789abcdef"
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	options, ended := isolated(t), make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	go func() { ended <- ServeStreamableHTTP(ctx, listener, token, options) }()
	defer func() { stop(); <-ended }()

	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	post := func(body io.Reader) string {
		request, _ := http.NewRequest(http.MethodPost, "http://"+listener.Addr().String()+"/mcp", body)
		request.Header = header.Clone()
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if session := response.Header.Get("Mcp-Session-Id"); session != "" {
			header.Set("Mcp-Session-Id", session)
		}
		text, _ := io.ReadAll(response.Body)
		return fmt.Sprintf("%d %s", response.StatusCode, text)
	}
	for _, step := range [][2]string{
		{batch(ping("1")), "404 Invalid session"},
		{initialize("2025-03-26"), `"protocolVersion":"2025-03-26"`},
		{batch(ping("1"), cancel("9"), ping("2")), "200 " + batch(pong("1"), pong("2"))},
		{batch(cancel("9")), "202 "},
		{batch(), "400 "},
	} {
		requireText(t, post(strings.NewReader(step[0])), step[1])
	}
	// Of untold length, so that only reading it shows its size.
	requireText(t, post(io.MultiReader(strings.NewReader("["+strings.Repeat(" ", maxRequestBytes)))), "too large")
}
