package remote

import (
	"context"
	"net/http"
	"net/url"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Client is attached to a local or a remote kernel. While a remote one's websocket is closed,
// its State is Attached and requests fail at once, so a call starts with Hold.
type Client struct {
	*kernelproto.Client

	presence *presence // nil for a local kernel
}

// Attach starts listening to the kernel of a connection file or a File, and returns at once.
func Attach(path string, options kernelproto.Options) *Client {
	if !IsFile(path) {
		return &Client{Client: kernelproto.Attach(path, options)}
	}
	return attachRemote(path, options, defaultPace)
}

func attachRemote(path string, options kernelproto.Options, pace pace) *Client {
	p := newPresence(path, pace)
	attached := make(chan struct{})
	to := kernelproto.Websocket{HTTPClient: &http.Client{Transport: handshaker{p.source}}, URL: "http://placeholder.invalid"}
	to.Schedule = func(ctx context.Context, open func(context.Context) error) error {
		<-attached
		return p.schedule(ctx, open)
	}
	p.client = kernelproto.AttachWebsocket(to, options)
	close(attached)
	return &Client{p.client, p}
}

// Hold opens a remote kernel's websocket, and keeps it open until release is called. That must
// be done after an error too, which holds a *fault.Error that says why the kernel cannot be asked.
func (c *Client) Hold(ctx context.Context) (release func(), err error) {
	if c.presence == nil {
		return func() {}, nil
	}
	return c.presence.calls.hold(ctx)
}

// Problem says why a remote kernel could not be asked when its server was last tried, or is nil.
func (c *Client) Problem() error {
	if c.presence == nil {
		return nil
	}
	return c.presence.calls.lastProblem()
}

// Close detaches, and leaves the kernel running.
func (c *Client) Close() {
	c.Client.Close()
	if c.presence != nil {
		c.presence.calls.refuse(errDetached)
		c.presence.source.Close()
	}
}

// handshaker sends each handshake where the File now says, as a later connect may change its URL or token.
type handshaker struct{ source *Source }

func (h handshaker) RoundTrip(request *http.Request) (*http.Response, error) {
	file, api, err := h.source.Load()
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(api.ChannelsURL(file.KernelID) + "?" + request.URL.RawQuery)
	if err != nil {
		return nil, server.ErrNotURL
	}
	request = request.Clone(request.Context())
	request.URL, request.Host = address, ""
	response, err := api.HTTP.Do(request)
	if err != nil {
		return nil, api.Explain(nil, err)
	}
	if response.StatusCode == http.StatusSwitchingProtocols {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, api.RefusedHandshake(response)
}
