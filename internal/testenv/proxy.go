package testenv

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy passes TCP connections on to a server of the test's own, and spoils them on demand.
type Proxy struct {
	listener net.Listener
	target   string

	mu    sync.Mutex
	links []*link
	// fault is what happens to each new connection.
	fault func(*link)
	// trap is the text at which a client's connection is to fall silent.
	trap []byte
	// replies is what the server has sent, while keeps is set.
	replies []byte
	keeps   bool
}

type link struct {
	client, server net.Conn
	silent         atomic.Bool
}

func (l *link) silence() { l.silent.Store(true) }

func (l *link) drop() {
	l.client.Close()
	l.server.Close()
}

// NewProxy listens on the loopback address until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{listener: listener, target: target}
	go p.accept()
	t.Cleanup(func() {
		listener.Close()
		p.Drop()
	})
	return p
}

// Address is a host and a port.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Silence has all connections, and new ones, swallow what is sent. Neither end learns that the other has closed.
func (p *Proxy) Silence() { p.spoil((*link).silence) }

// Drop closes all connections, and new ones.
func (p *Proxy) Drop() { p.spoil((*link).drop) }

func (p *Proxy) spoil(fault func(*link)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
	for _, l := range p.links {
		fault(l)
	}
}

// Mend lets new connections work again. Silent ones stay so.
func (p *Proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = nil
}

// SilenceAfter has the next connection whose client sends a text fall silent, once that has been passed on.
func (p *Proxy) SilenceAfter(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = []byte(text)
}

// TakeReplies returns what the server has sent since the last call.
func (p *Proxy) TakeReplies() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	replies := p.replies
	p.replies = nil
	p.keeps = true
	return replies
}

func (p *Proxy) keep(reply []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keeps {
		p.replies = append(p.replies, reply...)
	}
}

func (p *Proxy) springsTrap(sent []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trap == nil || !bytes.Contains(sent, p.trap) {
		return false
	}
	p.trap = nil
	return true
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.target)
		if err != nil {
			client.Close()
			continue
		}
		l := &link{client: client, server: server}
		p.mu.Lock()
		p.links = append(p.links, l)
		if p.fault != nil {
			p.fault(l)
		}
		p.mu.Unlock()
		go p.pass(l, client, server)
		go p.pass(l, server, client)
	}
}

func (p *Proxy) pass(l *link, from, to net.Conn) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		switch {
		case l.silent.Load() && err != nil:
			return
		case l.silent.Load():
			continue
		case err != nil:
			l.drop()
			return
		case from == l.client && p.springsTrap(buffer[:n]):
			l.silence()
		case from == l.server:
			p.keep(buffer[:n])
		}
		_, _ = to.Write(buffer[:n]) // the other direction meets the same fault
	}
}
