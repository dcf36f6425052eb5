package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/kerneltap/kerneltap/internal/fault"
)

const maxAnswerBytes = 4 << 20

var errTooLarge = errors.New("the answer is too large")

// Kernel is what a server says of one of its kernels.
type Kernel struct {
	ID             string `json:"id"`
	Name           string `json:"name"` // of its kernelspec
	ExecutionState string `json:"execution_state"`
	Connections    int    `json:"connections"` // open websockets, ours included
}

func kernelPath(id string) string {
	return "/api/kernels/" + url.PathEscape(id)
}

// Kernel asks about one kernel.
func (s *Server) Kernel(ctx context.Context, id string) (Kernel, error) {
	var kernel Kernel
	err := s.get(ctx, kernelPath(id), nil, maxAnswerBytes, &kernel)
	if err == nil && kernel.ID != id {
		err = s.notJupyter()
	}
	return kernel, err
}

// Interrupt has the server interrupt a kernel, in the way that its kernelspec asks for.
func (s *Server) Interrupt(ctx context.Context, id string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.access.URL+kernelPath(id)+"/interrupt", http.NoBody)
	if err != nil {
		return errNotURL
	}
	if s.access.Token == "" { // such a server wants a cookie repeated in a header, as no foreign page could
		value := rand.Text()
		request.AddCookie(&http.Cookie{Name: "_xsrf", Value: value})
		request.Header.Set("X-XSRFToken", value)
	}
	_, err = s.send(request, maxAnswerBytes)
	return err
}

func (s *Server) get(ctx context.Context, path string, query url.Values, limit int64, into any) error {
	// Without the parameter, each request would keep an idle server from being shut down.
	address := s.access.URL + path + "?no_track_activity=1"
	if len(query) > 0 {
		address += "&" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return errNotURL
	}
	body, err := s.send(request, limit)
	if err == nil && json.Unmarshal(body, into) != nil {
		return s.notJupyter()
	}
	return err
}

func (s *Server) send(request *http.Request, limit int64) ([]byte, error) {
	response, err := s.HTTP.Do(request)
	if err != nil {
		return nil, s.Explain(nil, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		return nil, s.Explain(response, nil)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit))
	if err != nil {
		return nil, s.Explain(nil, err)
	}
	if int64(len(body)) == limit {
		return nil, s.fail(errTooLarge, fault.TooLarge, "%s answered with %d bytes or more, which is too much. Check the URL.", s.access.URL, limit)
	}
	return body, nil
}

func (s *Server) notJupyter() error {
	return s.fail(errNoSuchPath, fault.Unsupported, "What answers at %s is not Jupyter's API; it may be a login page. Check the URL.", s.access.URL)
}
