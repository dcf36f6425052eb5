package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/kernelproto/internal/zmtp"
)

const (
	// When one channel ends, the others may still hold the kernel's last messages.
	drainGrace = 250 * time.Millisecond
	// How long a request may go unanswered before another packing is considered.
	packingTimeout = 300 * time.Millisecond
	maxUnconfirmed = 16
)

// errReplyTooLarge is no zmtp.ErrTooLarge, which would be noted as a gap in the user's output.
var errReplyTooLarge = errors.New("a reply is too large")

// zmqLink reaches a kernel's own ZeroMQ sockets.
type zmqLink struct {
	info   ConnectionInfo
	keys   *zmtp.Keys // nil for plain text
	signer signer
	conns  map[Channel]*zmtp.Conn

	mu           sync.Mutex
	packing      packing
	packingKnown bool
	unconfirmed  []request // sent as JSON before the kernel showed its packing
	packingTimer *time.Timer
}

// zmqDialer reads the file anew for each attempt, since a restart may move the ports.
func zmqDialer(connectionFile string, options Options) dialer {
	encrypted := false // once true it stays so, whatever becomes of the file
	return func(ctx context.Context) (link, error) {
		file, err := readConnectionFile(connectionFile)
		if err != nil {
			return nil, err
		}
		info := file.ConnectionInfo
		if !info.Local() && !options.AllowRemote {
			return nil, fmt.Errorf("%w: it listens on %s, which is not loopback", ErrUnsupported, info.IP)
		}
		l := &zmqLink{info: info, conns: map[Channel]*zmtp.Conn{}}
		if encrypted = encrypted || file.encrypted(); encrypted {
			if l.keys, err = curveKeys(file); err != nil {
				return nil, fmt.Errorf("%w: in its connection file, %w; plain text is not tried instead, so shut it down and start a new one", ErrUnsupported, err)
			}
		}
		if l.signer, err = newSigner(info.SignatureScheme, info.Key); err != nil {
			return nil, err
		}
		if err := l.open(ctx); err != nil {
			l.close()
			return nil, err
		}
		l.conns[IOPub].Limit = options.messageBytes()
		return l, nil
	}
}

// curveKeys takes the kernel's own pair for ours too, as jupyter_client does: a kernel may admit no other.
func curveKeys(file wholeFile) (*zmtp.Keys, error) {
	if !file.encrypted() {
		return nil, errors.New("the CURVE keys have gone")
	}
	return zmtp.ParseKeys(file.CurvePublicKey, file.CurveSecretKey)
}

// open subscribes first, so that the other handshakes give the kernel time to take that in.
func (l *zmqLink) open(ctx context.Context) error {
	if err := l.openChannel(ctx, IOPub, l.info.IOPubPort, zmtp.Sub); err != nil {
		return err
	}
	if err := l.conns[IOPub].Subscribe(ctx, ""); err != nil {
		return err
	}
	if err := l.openChannel(ctx, Control, l.info.ControlPort, zmtp.Dealer); err != nil {
		return err
	}
	return l.openChannel(ctx, Shell, l.info.ShellPort, zmtp.Dealer)
}

func (l *zmqLink) openChannel(ctx context.Context, channel Channel, port int, socketType zmtp.SocketType) error {
	conn, err := l.dial(ctx, port, socketType)
	if err == nil {
		l.conns[channel] = conn
	}
	return err
}

func (l *zmqLink) dial(ctx context.Context, port int, socketType zmtp.SocketType) (*zmtp.Conn, error) {
	network, address := l.info.address(port)
	return zmtp.Dial(ctx, network, address, socketType, l.keys)
}

func (l *zmqLink) listen(deliver func(*Message), drop func(error)) {
	var readers sync.WaitGroup
	stopAll := sync.OnceFunc(func() {
		for _, conn := range l.conns {
			conn.StopReadingAfter(drainGrace)
		}
	})
	for channel := range l.conns {
		readers.Go(func() {
			defer stopAll()
			l.read(channel, deliver, drop)
		})
	}
	readers.Wait()
}

func (l *zmqLink) read(channel Channel, deliver func(*Message), drop func(error)) {
	for {
		frames, err := l.conns[channel].Receive()
		if errors.Is(err, zmtp.ErrTooLarge) {
			if channel != IOPub {
				err = errReplyTooLarge
			}
			drop(err)
			continue
		}
		if err != nil {
			if errors.Is(err, zmtp.ErrBadFrame) {
				drop(err)
			}
			return
		}
		message, seen, err := decodeFrames(frames, l.signer)
		if err != nil {
			drop(err)
			continue
		}
		l.mirror(seen)
		message.Channel = channel
		deliver(message)
	}
}

// mirror adopts the kernel's packing, and repeats the requests that it could not have read.
func (l *zmqLink) mirror(seen packing) {
	l.mu.Lock()
	unread := l.unconfirmed
	l.packing, l.packingKnown, l.unconfirmed = seen, true, nil
	l.mu.Unlock()
	if seen == packedJSON {
		return
	}
	for _, r := range unread {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		_ = l.send(ctx, r) // on failure the caller's own wait ends
		cancel()
	}
}

func (l *zmqLink) send(ctx context.Context, r request) error {
	l.mu.Lock()
	p := l.packing
	if !l.packingKnown && len(l.unconfirmed) < maxUnconfirmed {
		l.unconfirmed = append(l.unconfirmed, r)
		if l.packingTimer == nil {
			l.packingTimer = time.AfterFunc(packingTimeout, func() { l.requestWelcome(r.header.ID) })
		}
	}
	l.mu.Unlock()
	frames, err := encodeFrames(r, p, l.signer)
	if err != nil {
		return err
	}
	return l.conns[r.channel].Send(ctx, frames...)
}

// requestWelcome subscribes to a new topic, which newer kernels greet with iopub_welcome and
// so show their packing. Trying msgpack blindly could kill a kernel that expects JSON.
func (l *zmqLink) requestWelcome(topic string) {
	l.mu.Lock()
	known := l.packingKnown
	l.mu.Unlock()
	if !known {
		_ = l.conns[IOPub].Subscribe(context.Background(), topic) // ends when the link closes
	}
}

// heartbeat accepts any reply: not every kernel echoes.
func (l *zmqLink) heartbeat(ctx context.Context) error {
	conn, err := l.dial(ctx, l.info.HeartbeatPort, zmtp.Req)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	if err := conn.Send(ctx, nil, []byte("ping")); err != nil {
		return err
	}
	if _, err = conn.Receive(); ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	return err
}

func (l *zmqLink) close() {
	l.mu.Lock()
	if l.packingTimer != nil {
		l.packingTimer.Stop()
	}
	l.mu.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
}
