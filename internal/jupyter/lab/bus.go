package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const (
	maxEventBytes = 96 << 20
	echoTimeout   = 2 * time.Second
	// linger is how long an unused websocket stays open. A Hub takes traffic on it for the user's activity.
	linger = time.Minute
)

var (
	errNoEcho = errors.New("the server does not deliver events")
	errClosed = errors.New("kerneltap is closing")
)

// bus is one server's event bus, and what has been heard on it. It connects when something is sent.
type bus struct {
	api       *server.Client
	agent     string
	onRequest func(*bus, message) // for what pages ask; must not block
	dialing   chan struct{}       // a lock that can be given up on
	reading   sync.WaitGroup

	mu        sync.Mutex
	conn      *websocket.Conn
	closed    bool
	idle      *time.Timer
	schema    string
	delivers  bool      // an echo has come, at some time
	called    time.Time // when all pages were first asked to answer on conn; zero if they have not been
	pages     map[string]*page
	listeners map[string]chan message // by the Echo or the ID that they wait for
	news      chan struct{}           // closed when a page comes or goes, or conn is lost
}

func newBus(api *server.Client, agent string, onRequest func(*bus, message)) *bus {
	// Ours is used once a page has used it: trying it blindly would put a warning in the server's log.
	return &bus{
		api: api, agent: agent, onRequest: onRequest, schema: stockSchema, dialing: make(chan struct{}, 1),
		pages: map[string]*page{}, listeners: map[string]chan message{}, news: make(chan struct{}),
	}
}

// connect returns the websocket, and keeps it open for another linger.
func (b *bus) connect(ctx context.Context) (*websocket.Conn, error) {
	select {
	case b.dialing <- struct{}{}:
		defer func() { <-b.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	b.mu.Lock()
	conn, closed := b.conn, b.closed
	if conn != nil {
		b.idle.Reset(linger)
	}
	b.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if conn != nil {
		return conn, nil
	}
	conn, err := b.api.Subscribe(ctx)
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxEventBytes)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		_ = conn.CloseNow()
		return nil, errClosed
	}
	b.conn, b.idle = conn, time.AfterFunc(linger, func() { b.rest(conn) })
	b.reading.Go(func() { b.read(conn) })
	return conn, nil
}

func (b *bus) read(conn *websocket.Conn) {
	defer b.drop(conn)
	for {
		_, data, err := conn.Read(context.Background())
		if err != nil {
			return
		}
		if m, schema, ok := parseEvent(data); ok {
			b.receive(m, schema)
		}
	}
}

func (b *bus) receive(m message, schema string) {
	b.mu.Lock()
	key := m.Echo
	if m.Page != "" {
		key, b.schema = m.Re, schema
		b.notePage(m)
	}
	select {
	case b.listeners[key] <- m:
	default:
	}
	b.mu.Unlock()
	if m.Page != "" && m.ID != "" && m.Protocol == protocol {
		b.onRequest(b, m)
	}
}

func (b *bus) drop(conn *websocket.Conn) {
	b.mu.Lock()
	if b.conn == conn {
		b.conn, b.called = nil, time.Time{}
		b.idle.Stop()
		b.announce()
	}
	b.mu.Unlock()
	_ = conn.CloseNow()
}

// rest closes an unused websocket. Pages will come and go unheard, so none is counted on.
func (b *bus) rest(conn *websocket.Conn) {
	b.drop(conn)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn == nil {
		for _, p := range b.pages {
			p.doubted = true
		}
	}
}

func (b *bus) close() {
	b.mu.Lock()
	conn := b.conn
	b.closed = true
	b.mu.Unlock()
	if conn != nil {
		b.drop(conn)
	}
	b.reading.Wait()
	b.api.Close()
}

// announce needs mu.
func (b *bus) announce() {
	close(b.news)
	b.news = make(chan struct{})
}

func (b *bus) nextNews() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.news
}

// listen returns the replies to an ID, until stop is called.
func (b *bus) listen(id string) (replies <-chan message, stop func()) {
	channel := make(chan message, maxPages)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners[id] = channel
	return channel, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, id)
	}
}

// send returns once the message has come back, which shows that the server delivers and the websocket lives.
// Unless posted is true, no page can have got it.
func (b *bus) send(ctx context.Context, m message) (posted bool, err error) {
	defer func() { slog.Debug("sent to tabs", "server", b.api.Access().URL, "op", m.Op, "to", m.To, "error", err) }()
	conn, err := b.connect(ctx)
	if err != nil {
		return false, err
	}
	m.Protocol, m.Agent, m.Echo = protocol, b.agent, rand.Text()
	echo, stop := b.listen(m.Echo)
	defer stop()
	if err := b.emit(ctx, m); err != nil {
		return !server.IsRefusal(err), err
	}
	for timeout := time.After(echoTimeout); ; {
		b.mu.Lock()
		news, lost := b.news, b.conn != conn
		b.mu.Unlock()
		if lost {
			return true, server.ErrUnreachable
		}
		select {
		case <-echo:
			b.mu.Lock()
			b.delivers = true
			b.mu.Unlock()
			return true, nil
		case <-news:
		case <-timeout:
			b.drop(conn)
			return true, errNoEcho
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
}

func (b *bus) emit(ctx context.Context, m message) error {
	b.mu.Lock()
	schema := b.schema
	b.mu.Unlock()
	err := b.api.Emit(ctx, schema, m.eventData(schema))
	if errors.Is(err, server.ErrNoSuchSchema) {
		schema = map[string]string{ownSchema: stockSchema, stockSchema: ownSchema}[schema]
		if err = b.api.Emit(ctx, schema, m.eventData(schema)); err == nil {
			b.mu.Lock()
			b.schema = schema
			b.mu.Unlock()
		}
	}
	return err
}
