package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const maxAnswerBytes = 4 << 20

var errTooLarge = errors.New("the answer is too large")

// Kernel is what a server says of one of its kernels.
type Kernel struct {
	ID             string `json:"id"`
	Name           string `json:"name"` // of its kernelspec
	ExecutionState string `json:"execution_state"`
	Connections    int    `json:"connections"` // open websockets, ours included
	LastActivity   string `json:"last_activity"`
}

func kernelPath(id string) string {
	return "/api/kernels/" + url.PathEscape(id)
}

// Kernel asks about one kernel. It prefers the list: a server in front of a gateway renews its knowledge only for that.
func (s *Client) Kernel(ctx context.Context, id string) (Kernel, error) {
	var listErr error
	if !s.unlisted.Load() {
		var kernels []Kernel
		kernels, listErr = s.Kernels(ctx)
		if i := slices.IndexFunc(kernels, func(k Kernel) bool { return k.ID == id }); i >= 0 {
			return kernels[i], nil
		}
	}
	var kernel Kernel
	err := s.get(ctx, kernelPath(id), nil, maxAnswerBytes, &kernel)
	if err == nil && kernel.ID != id {
		err = s.NotJupyter()
	}
	if err == nil && errors.Is(listErr, ErrDenied) {
		s.unlisted.Store(true)
	}
	return kernel, err
}

// Kernels lists the kernels. A gateway refuses that.
func (s *Client) Kernels(ctx context.Context) ([]Kernel, error) {
	var kernels []Kernel
	err := s.get(ctx, "/api/kernels", nil, maxAnswerBytes, &kernels)
	return slices.DeleteFunc(kernels, func(k Kernel) bool { return k.ID == "" }), err
}

// Interrupt has the server interrupt a kernel, in the way that its kernelspec asks for.
func (s *Client) Interrupt(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return s.post(ctx, kernelPath(id)+"/interrupt", nil)
}

func (s *Client) post(ctx context.Context, path string, body []byte) error {
	return s.postFor(ctx, path, body, nil)
}

// postFor decodes the answer, unless into is nil.
func (s *Client) postFor(ctx context.Context, path string, body []byte, into any) error {
	return s.change(ctx, http.MethodPost, path, body, into)
}

func (s *Client) change(ctx context.Context, method, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, s.access.URL+path, bytes.NewReader(body))
	if err != nil {
		return ErrNotURL
	}
	if s.access.Token == "" { // such a server wants a cookie repeated in a header, as no foreign page could
		value := rand.Text()
		request.AddCookie(&http.Cookie{Name: "_xsrf", Value: value})
		request.Header.Set("X-XSRFToken", value)
	}
	answer, err := s.send(request, maxAnswerBytes, nil)
	if err == nil && into != nil && json.Unmarshal(answer.body, into) != nil {
		return s.NotJupyter()
	}
	return err
}

// Get decodes the JSON at a path below the base URL.
func (s *Client) Get(ctx context.Context, path string, into any) error {
	return s.get(ctx, path, nil, maxAnswerBytes, into)
}

func (s *Client) get(ctx context.Context, path string, query url.Values, limit int64, into any) error {
	// Without the parameter, each request would keep an idle server from being shut down.
	address := s.access.URL + path + "?no_track_activity=1"
	if len(query) > 0 {
		address += "&" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return ErrNotURL
	}
	// A Hub's proxy counts any status below 300 as the user's activity, so a poll aims for 304.
	kept, _ := s.answers.Load(path)
	last, _ := kept.(*answer)
	latest, err := s.send(request, limit, last)
	if err != nil {
		return err
	}
	if json.Unmarshal(latest.body, into) != nil {
		return s.NotJupyter()
	}
	if isPolled := len(query) == 0; isPolled && latest.etag != "" {
		s.answers.Store(path, latest)
	}
	return nil
}

type answer struct {
	etag string
	body []byte
}

// send returns last, which may be nil, if the server says that it still holds.
func (s *Client) send(request *http.Request, limit int64, last *answer) (*answer, error) {
	if last != nil {
		request.Header.Set("If-None-Match", last.etag)
	}
	sent := time.Now()
	response, err := s.HTTP.Do(request)
	if err != nil {
		return nil, s.Explain(nil, err)
	}
	s.noteClock(response, sent)
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotModified && last != nil {
		return last, nil
	}
	if !slices.Contains([]int{http.StatusOK, http.StatusCreated, http.StatusNoContent}, response.StatusCode) {
		err := s.Explain(response, nil)
		if response.StatusCode < http.StatusInternalServerError && response.StatusCode != http.StatusTooManyRequests {
			err = refusal{err}
		}
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit))
	if err != nil {
		return nil, s.Explain(nil, err)
	}
	if int64(len(body)) == limit {
		return nil, s.fail(errTooLarge, fault.TooLarge, "%s answered with %d bytes or more, which is too much. Check the URL.", s.access.URL, limit)
	}
	return &answer{response.Header.Get("Etag"), body}, nil
}

// NotJupyter is the error for a reply of the wrong shape.
func (s *Client) NotJupyter() error {
	return s.fail(ErrNoSuchPath, fault.Unsupported, "What answers at %s is not Jupyter's API; it may be a login page. Check the URL.", s.access.URL)
}

// noteClock keeps the least difference between the clocks that a Date header, in whole seconds, proves.
func (s *Client) noteClock(response *http.Response, sent time.Time) {
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		s.lead.Store(int64(max(time.Until(date), 0) + min(date.Add(time.Second).Sub(sent), 0)))
	}
}

func (s *Client) clockLead() time.Duration {
	return time.Duration(s.lead.Load())
}
