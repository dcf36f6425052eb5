package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/coder/websocket"
)

// ErrNoSuchSchema means that the server takes no event of that schema.
var ErrNoSuchSchema = errors.New("the server does not know the event's schema")

// Emit puts an event on the server's event bus, for version 1 of a schema. It does not count as the user's activity.
func (s *Client) Emit(ctx context.Context, schema string, data any) error {
	body, err := json.Marshal(map[string]any{"schema_id": schema, "version": "1", "data": data})
	if err != nil {
		return err
	}
	if err = s.post(ctx, "/api/events?no_track_activity=1", body); errors.Is(err, errRejected) {
		return errors.Join(err, ErrNoSuchSchema)
	}
	return err
}

// Subscribe opens the websocket on which the server sends every event. ctx bounds only the handshake.
func (s *Client) Subscribe(ctx context.Context) (*websocket.Conn, error) {
	conn, response, err := websocket.Dial(ctx, s.access.URL+"/api/events/subscribe", &websocket.DialOptions{HTTPClient: s.HTTP}) //nolint:bodyclose // Dial does
	switch {
	case err == nil:
		return conn, nil
	case response == nil:
		return nil, s.Explain(nil, err)
	case response.StatusCode < http.StatusInternalServerError:
		return nil, refusal{s.RefusedHandshake(response)}
	}
	return nil, s.Explain(response, nil)
}
