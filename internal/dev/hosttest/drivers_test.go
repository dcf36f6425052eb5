//go:build linux

package hosttest

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"sync"
)

const (
	prompt   = "Look at my notebook."
	dummyKey = "not-a-key"
)

type host struct {
	name, file string
	dialect    dialect
	showsForm  bool
	// command writes the host's own settings, which say where the model is, and nothing of kerneltap.
	command func(m *machine, modelURL string) *exec.Cmd
	// start gives it the prompt.
	start func(m *machine, cmd *exec.Cmd, u *user) *process
}

var (
	codex    = host{"codex", ".codex/config.toml", responsesAPI, true, codexCommand, startCodex}
	claude   = host{"claude-code", ".mcp.json", messagesAPI, true, claudeCommand, startClaude}
	gemini   = host{"gemini", ".gemini/settings.json", geminiAPI, false, geminiCommand, startGemini}
	opencode = host{"opencode", "opencode.json", chatAPI, false, opencodeCommand, startOpencode}
)

// user answers what a host shows.
type user struct {
	mu     sync.Mutex
	action string   // for kerneltap's form
	forms  []string // kerneltap's questions
	others int      // the host's own
}

func (u *user) answerForm(question string) object {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.forms = append(u.forms, question)
	if u.action == "accept" {
		return object{"action": u.action, "content": object{"approve": true}}
	}
	return object{"action": u.action}
}

func (u *user) allowCall() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.others++
}

// willAnswer sets the answer to forms, and returns the questions since it was last called.
func (u *user) willAnswer(action string) (forms []string, others int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	forms, others = u.forms, u.others
	u.action, u.forms, u.others = action, nil, 0
	return forms, others
}

func decode(line []byte) (message object) {
	_ = json.Unmarshal(line, &message) // other lines are only logged
	return message
}

func codexCommand(m *machine, modelURL string) *exec.Cmd {
	m.write("home/.codex/config.toml", fmt.Sprintf(`model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.scripted = { name = "scripted", base_url = %q, wire_api = "responses", env_key = "MODEL_KEY" }
projects.%q.trust_level = "trusted"
`, modelURL, m.Workspace))
	cmd := m.command(installed(m.t, ".bin/codex"))
	cmd.Env = append(cmd.Env, "MODEL_KEY="+dummyKey)
	return cmd
}

func startCodex(m *machine, cmd *exec.Cmd, u *user) *process {
	cmd.Args = append(cmd.Args, "app-server")
	var thread string
	var ready, begun bool
	p := m.start(cmd, func(p *process, line []byte) {
		message := decode(line)
		switch method, params := at[string](message, "method"), message["params"]; {
		case method == "" && message["id"] == "initialize":
			p.send(object{"method": "initialized"})
			p.send(object{"id": "thread", "method": "thread/start", "params": object{"cwd": m.Workspace}})
		case method == "" && message["id"] == "thread":
			thread = at[string](message, "result", "thread", "id")
		case method == "turn/completed":
			_ = p.stdin.Close()
		case method == "mcpServer/startupStatus/updated":
			ready = ready || at[string](params, "status") == "ready"
		case method == "mcpServer/elicitation/request" && at[object](params, "requestedSchema", "properties", "approve") != nil:
			p.send(object{"id": message["id"], "result": u.answerForm(at[string](params, "message"))})
		case method == "mcpServer/elicitation/request":
			u.allowCall()
			p.send(object{"id": message["id"], "result": object{"action": "accept", "content": object{}}})
		}
		if thread != "" && ready && !begun {
			begun = true
			p.send(object{"id": "turn", "method": "turn/start", "params": object{"threadId": thread, "input": []object{{"type": "text", "text": prompt}}}})
		}
	})
	p.send(object{"id": "initialize", "method": "initialize", "params": object{"clientInfo": object{"name": "hosttest", "version": "1"}}})
	return p
}

func claudeCommand(m *machine, modelURL string) *exec.Cmd {
	m.write("home/.claude.json", encode(object{"projects": object{m.Workspace: object{"hasTrustDialogAccepted": true}}}))
	cmd := m.command(installed(m.t, "@anthropic-ai/claude-code"+platform+"/claude"))
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+modelURL, "ANTHROPIC_API_KEY="+dummyKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1")
	return cmd
}

func startClaude(m *machine, cmd *exec.Cmd, u *user) *process {
	cmd.Args = append(cmd.Args, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--permission-prompt-tool", "stdio")
	p := m.start(cmd, func(p *process, line []byte) {
		message := decode(line)
		if message["type"] == "result" {
			_ = p.stdin.Close()
		}
		var answer object
		switch request := message["request"]; at[string](request, "subtype") {
		case "can_use_tool":
			u.allowCall()
			answer = object{"behavior": "allow", "updatedInput": at[object](request, "input")}
		case "elicitation":
			answer = u.answerForm(at[string](request, "message"))
		default:
			return
		}
		p.send(object{"type": "control_response", "response": object{"subtype": "success", "request_id": message["request_id"], "response": answer}})
	})
	p.send(object{"type": "user", "message": object{"role": "user", "content": prompt}})
	return p
}

func geminiCommand(m *machine, modelURL string) *exec.Cmd {
	m.write("home/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "telemetry": {"enabled": false},
		"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`)
	m.write("home/.gemini/trustedFolders.json", encode(object{m.Workspace: "TRUST_FOLDER"}))
	cmd := m.command(installed(m.t, ".bin/gemini"))
	cmd.Env = append(cmd.Env, "GOOGLE_GEMINI_BASE_URL="+modelURL, "GEMINI_API_KEY="+dummyKey)
	return cmd
}

func startGemini(m *machine, cmd *exec.Cmd, _ *user) *process {
	cmd.Args = append(cmd.Args, "--model", "gemini-2.5-pro", "-p", prompt) // with a model named, it asks none to choose one
	p := m.start(cmd, func(*process, []byte) {})
	must(m.t, p.stdin.Close())
	return p
}

func opencodeCommand(m *machine, modelURL string) *exec.Cmd {
	m.write("xdg-config/opencode/opencode.json", fmt.Sprintf(`{"model": "scripted/m", "autoupdate": false, "share": "disabled",
		"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": %q},
			"models": {"m": {"attachment": true, "modalities": {"input": ["text", "image"], "output": ["text"]}}}}}}`, modelURL, dummyKey))
	cmd := m.command(installed(m.t, "opencode"+platform+"/bin/opencode"))
	cmd.Env = append(cmd.Env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1")
	return cmd
}

func startOpencode(m *machine, cmd *exec.Cmd, _ *user) *process {
	cmd.Args = append(cmd.Args, "run", prompt)
	p := m.start(cmd, func(*process, []byte) {})
	must(m.t, p.stdin.Close())
	return p
}
