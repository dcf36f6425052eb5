package discovery

import (
	"context"
	"net/netip"
	"time"

	psnet "github.com/shirou/gopsutil/v4/net"
)

// endpoint is a TCP port, or the path of a Unix socket.
type endpoint struct {
	port   int
	socket string
}

type verdict int

const (
	unknown verdict = iota // the system would not say
	yes
	no
)

// listenerCheck says whether a process listens on an endpoint. That tells a kernel or server from
// a wrapper, a client or a reused pid without connecting to anything.
type listenerCheck struct {
	verdict   verdict
	addresses []netip.Addr // those that the port is bound to
	expires   time.Time
}

// listens answers from memory where it can: reading the socket table takes milliseconds.
func (p *process) listens(at endpoint) listenerCheck {
	now := time.Now()
	if check, ok := p.listeners[at]; ok && now.Before(check.expires) {
		return check
	}
	check := checkListener(p.handle().Pid, at)
	check.expires = now.Add(p.trustedFor(now))
	if check.verdict == yes {
		check.expires = now.Add(time.Minute)
	}
	if p.listeners == nil {
		p.listeners = map[endpoint]listenerCheck{}
	}
	p.listeners[at] = check
	return check
}

func checkListener(pid int32, at endpoint) listenerCheck {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second) // macOS runs lsof
	defer cancel()
	// Not every system lists the paths of Unix sockets, so a missing one proves nothing.
	kind, check := "unix", listenerCheck{verdict: unknown}
	if at.socket == "" {
		kind, check.verdict = "tcp", no
	}
	sockets, err := psnet.ConnectionsPidWithContext(ctx, kind, pid)
	if err != nil || len(sockets) == 0 && ctx.Err() != nil { // an lsof that was cut short gives no error
		return listenerCheck{verdict: unknown}
	}
	for _, s := range sockets {
		switch {
		case at.socket != "" && s.Laddr.IP == at.socket:
			check.verdict = yes
		case at.socket == "" && s.Status == "LISTEN" && int(s.Laddr.Port) == at.port:
			address, err := netip.ParseAddr(s.Laddr.IP)
			if err != nil { // lsof writes * for every interface
				address = netip.IPv4Unspecified()
			}
			check.verdict, check.addresses = yes, append(check.addresses, address.Unmap())
		}
	}
	return check
}

// wrote reports whether p can be the process whose pid a file gives, and not a later one with
// the same pid: it holds the file's endpoint or, where that cannot be told, is older than the file.
func (p *process) wrote(written time.Time, at endpoint) bool {
	const coarsestFileTime = 2 * time.Second
	if v := p.listens(at).verdict; v != unknown {
		return v == yes
	}
	return p.started.Before(written.Add(coarsestFileTime))
}
