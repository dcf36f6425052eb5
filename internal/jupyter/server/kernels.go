package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// NewKernel says which kernel to start.
type NewKernel struct {
	Name string `json:"name"`
	// Folder is where it runs, as the API spells it. If there is none such, the server takes the nearest above.
	Folder string `json:"path,omitempty"`
	// Env counts only on a gateway.
	Env map[string]string `json:"env,omitempty"`
}

// StartKernel starts a kernel that belongs to no session, and returns its id.
func (s *Client) StartKernel(ctx context.Context, wanted NewKernel) (string, error) {
	body, _ := json.Marshal(wanted) // strings cannot fail
	var kernel Kernel
	err := s.postFor(ctx, "/api/kernels", body, &kernel)
	if err == nil && kernel.ID == "" {
		err = s.NotJupyter()
	}
	return kernel.ID, err
}

// RemoveKernel shuts a kernel down. One that is gone already is no error.
func (s *Client) RemoveKernel(ctx context.Context, id string) error {
	if err := s.change(ctx, http.MethodDelete, kernelPath(id), nil, nil); !errors.Is(err, ErrGone) {
		return err
	}
	return nil
}
