package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// The kinds of failure, for errors.Is. Each failure also holds a *fault.Error that names the next step.
var (
	ErrDenied      = errors.New("the server refuses the token")
	ErrUnreachable = errors.New("the server is stopped or out of reach")
	ErrGone        = errors.New("the server no longer has the kernel")

	ErrNoSuchPath = errors.New("the server has nothing at that path")
	ErrRedirected = errors.New("the server redirects")
	errRejected   = errors.New("the server finds fault with the request")
)

// NewError returns an error that is both of a kind, for errors.Is, and a *fault.Error.
func NewError(kind error, coded *fault.Error) error { return failure{kind, coded} }

type failure struct {
	kind  error
	coded *fault.Error
}

func (f failure) Error() string   { return f.coded.Message }
func (f failure) Unwrap() []error { return []error{f.kind, f.coded} }

// fail keeps the token out of the message, should a server echo it.
func (s *Client) fail(kind error, code fault.Code, format string, args ...any) error {
	return failure{kind, &fault.Error{Code: code, Message: s.scrub(fmt.Sprintf(format, args...))}}
}

func (s *Client) scrub(text string) string {
	const shortest = 4 // a shorter one would be given away by the holes that it left
	if token := string(s.access.Token); len(token) >= shortest {
		return strings.NewReplacer(token, s.access.Token.String(), url.QueryEscape(token), s.access.Token.String()).Replace(text)
	}
	return text
}

// refusal marks a status that the same request would get again.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// IsRefusal reports whether a request was answered in a way that repeating it would not change.
func IsRefusal(err error) bool { return errors.As(err, new(refusal)) }

// Explain says why a request through HTTP failed. The response is nil if none came.
func (s *Client) Explain(response *http.Response, err error) error {
	if response == nil {
		return s.explainNoResponse(err)
	}
	base, code := s.access.URL, response.StatusCode
	if asked := response.Request; asked != nil && asked.Method == http.MethodPost && strings.HasSuffix(asked.URL.Path, "/api/kernels") {
		// Only the server knows why: a broken kernelspec, a quota, or a user that a gateway refuses.
		if reason := messageOf(response); reason != "" {
			return s.fail(errRejected, fault.KernelDead, "%s did not start a kernel (status %d): %s", base, code, termtext.Line(s.scrub(reason), 400))
		}
	}
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return s.denied()
	case code == http.StatusProxyAuthRequired:
		return s.fail(ErrUnreachable, fault.Denied, "The proxy on the way to %s wants a login. Put it in HTTPS_PROXY or HTTP_PROXY.", base)
	case code == http.StatusNotFound && strings.Contains(strings.ToLower(messageOf(response)), "kernel does not exist"):
		// Any other 404 may be a proxy's, while the kernel lives on behind it.
		return s.fail(ErrGone, fault.KernelDead, "The kernel no longer exists on %s: it was shut down or culled. Start another, and connect that.", base)
	case code == http.StatusNotFound:
		return s.fail(ErrNoSuchPath, fault.NotFound, "No Jupyter API answers at %s. Check that the server is running, and copy its URL from the browser.", base)
	case code == http.StatusBadRequest:
		return s.fail(errRejected, fault.Unsupported, "%s rejects the request (status 400). Check whether the URL needs https, and see the server's log.", base)
	case code == http.StatusFailedDependency:
		return s.stopped()
	case code == http.StatusBadGateway, code == http.StatusServiceUnavailable, code == http.StatusGatewayTimeout:
		return s.outOfReach(fmt.Sprint("status ", code))
	}
	if to, err := response.Location(); err == nil {
		return s.explainRedirect(to)
	}
	return s.fail(ErrUnreachable, fault.Unsupported, "%s answered with status %d, not as a Jupyter server would. Check the URL, and the server's log.", base, code)
}

func (s *Client) explainNoResponse(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	base := s.access.URL
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return s.fail(ErrUnreachable, fault.Denied, "The certificate of %s cannot be verified: %v. For a private authority, connect with --ca-file.", base, untrusted.Err)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, http.ErrSchemeMismatch):
		return s.fail(ErrUnreachable, fault.Unsupported, "The server at %s speaks plain http. Give its URL with http://, best through an SSH tunnel.", base)
	case errors.Is(err, context.DeadlineExceeded):
		return s.fail(ErrUnreachable, fault.Timeout, "The server at %s did not answer in time. Check the network and the server, then try again.", base)
	}
	if onSocket, ok := errors.AsType[*net.OpError](err); ok && onSocket.Source != nil {
		err = onSocket.Err // without our own port, which differs each time
	}
	return s.outOfReach(termtext.Line(s.scrub(fmt.Sprint(err)), 200))
}

// outOfReach is no KERNEL_DEAD: behind a cut tunnel or a failing proxy, the kernel and its variables live on.
func (s *Client) outOfReach(cause string) error {
	return s.fail(ErrUnreachable, fault.Timeout, "The server at %s is stopped or out of reach (%s). Check it, whether it takes http or https, and any tunnel or proxy on the way.", s.access.URL, cause)
}

func (s *Client) explainRedirect(to *url.URL) error {
	switch path := to.Path; {
	case strings.HasSuffix(path, "/login"), strings.HasSuffix(path, "/oauth2/authorize"):
		return s.denied()
	case strings.Contains(path, "/hub/user/"), strings.Contains(path, "/hub/spawn"):
		return s.stopped()
	}
	place, _, _ := strings.Cut(OriginOf(to)+to.EscapedPath(), "/api/")
	return s.fail(errors.Join(ErrUnreachable, ErrRedirected), fault.Denied, "%s redirects to %s, and kerneltap follows no redirect. If that is your server, connect to it by that URL.",
		s.access.URL, termtext.Line(s.scrub(place), 200))
}

func (s *Client) denied() error {
	const how = "`kerneltap connect URL --token-file FILE` takes one from `jupyter server list`, or from a Hub's Token page."
	if s.access.Token == "" {
		return s.fail(ErrDenied, fault.Denied, "The server at %s needs a token. %s", s.access.URL, how)
	}
	return s.fail(ErrDenied, fault.Denied, "The server at %s refuses the token: it is wrong, has expired or lacks access. %s", s.access.URL, how)
}

// stopped is for when a Hub says that the server, and so its kernels, have ended.
func (s *Client) stopped() error {
	return s.fail(ErrUnreachable, fault.KernelDead, "The server at %s is stopped. Start it in the browser, and connect again.", s.access.URL)
}

// messageOf returns the message of one of Jupyter's JSON errors, or "".
func messageOf(response *http.Response) string {
	var body struct{ Message, Reason string } // a gateway gives only a reason
	if response.Body != nil {
		_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&body)
	}
	return cmp.Or(body.Message, body.Reason)
}

// RefusedHandshake follows an answer from the API, so the server is there and takes the token.
func (s *Client) RefusedHandshake(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK, http.StatusBadRequest, http.StatusUpgradeRequired:
		return s.fail(ErrUnreachable, fault.Unsupported, "%s answers, but opens no websocket (status %d). A proxy on the way must pass on the Upgrade header.",
			s.access.URL, response.StatusCode)
	}
	return s.Explain(response, nil)
}
