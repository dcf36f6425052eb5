package server

import (
	"context"
	"encoding/json"
	"path"
)

// Kernelspecs is what a server can start. Each is the content of a kernel.json.
type Kernelspecs struct {
	Default string `json:"default"`
	All     map[string]struct {
		Spec json.RawMessage `json:"spec"`
	} `json:"kernelspecs"`
}

// Kernelspecs lists them.
func (s *Client) Kernelspecs(ctx context.Context) (specs Kernelspecs, err error) {
	err = s.get(ctx, "/api/kernelspecs", nil, maxAnswerBytes, &specs)
	return specs, err
}

// StartSession starts a kernel for a notebook, as a tab would. If the notebook has one, it returns that.
func (s *Client) StartSession(ctx context.Context, notebook, kernelspec string) (Kernel, error) {
	body, _ := json.Marshal(map[string]any{"path": notebook, "name": path.Base(notebook), "type": "notebook", "kernel": map[string]string{"name": kernelspec}})
	var session Session
	err := s.postFor(ctx, "/api/sessions", body, &session)
	return session.Kernel, err
}

// Restart has the server restart a kernel.
func (s *Client) Restart(ctx context.Context, id string) error {
	return s.post(ctx, kernelPath(id)+"/restart", nil)
}
