package mirror

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"

	web "github.com/helmoperator/helm-operator/internal/source/transport"
)

// maxComplaint is how much of a server's standard error is kept.
const maxComplaint = 500

// sshConversation runs git-upload-pack on a server.
type sshConversation struct {
	watchdog *web.Watchdog
	stdin    io.WriteCloser
	stdout   io.Reader
	// complaint delivers the server's standard error once that ends.
	complaint chan string
	asked     bool
}

func connectSSH(ctx context.Context, remote Remote, options Options) (conversation, error) {
	target, err := sshTargetFor(remote, options)
	if err != nil {
		return nil, err
	}
	ctx, watchdog := web.Watch(ctx, options.Timeout)
	c := &sshConversation{watchdog: watchdog, complaint: make(chan string, 1)}
	if err := c.start(ctx, target, remote.url.Path, options.network().Dialer); err != nil {
		watchdog.Stop()
		return nil, watchdog.Explain(err)
	}
	return c, nil
}

func (c *sshConversation) start(ctx context.Context, target *sshTarget, path string, dialer web.Dialer) error {
	// The server's git would take it for an option.
	if strings.HasPrefix(path, "-") {
		return errors.New("the repository's path cannot start with a dash")
	}
	conn, err := dialSSH(ctx, target.address, dialer)
	if err != nil {
		return web.Outage(err)
	}
	// Closing the connection is the one thing that ends every kind of stall.
	context.AfterFunc(ctx, func() { conn.Close() })
	transport, channels, requests, err := ssh.NewClientConn(conn, target.nameOnFile, target.config)
	if err != nil {
		return target.explain(err)
	}
	session, err := ssh.NewClient(transport, channels, requests).NewSession()
	if err != nil {
		return err
	}
	stdin, stdinErr := session.StdinPipe()
	stdout, stdoutErr := session.StdoutPipe()
	stderr, stderrErr := session.StderrPipe()
	if err := errors.Join(stdinErr, stdoutErr, stderrErr); err != nil {
		return err
	}
	c.stdin, c.stdout = stdin, c.watchdog.Reader(stdout)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(stderr, maxComplaint))
		c.complaint <- strings.Join(strings.Fields(string(text)), " ")
		_, _ = io.Copy(io.Discard, stderr)
	}()
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return session.Start("git-upload-pack " + shellQuote(path))
}

// dialSSH honours ALL_PROXY and NO_PROXY.
func dialSSH(ctx context.Context, address string, dialer web.Dialer) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	if err := dialer.CheckLiteral(host); err != nil {
		return nil, err
	}
	return proxy.FromEnvironmentUsing(dialer).(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}

// shellQuote quotes as git does, which is also the only form that git-shell reads.
func shellQuote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(text) + "'"
}

func (c *sshConversation) listing() (io.Reader, error) {
	buffered := bufio.NewReader(c.stdout)
	if _, err := buffered.Peek(1); err != nil {
		return nil, fmt.Errorf("the server refused: %s", cmp.Or(<-c.complaint, err.Error()))
	}
	c.stdout = buffered
	return buffered, nil
}

func (c *sshConversation) ask(request []byte) (io.Reader, error) {
	c.asked = true
	_, err := c.stdin.Write(request)
	return c.stdout, err
}

func (c *sshConversation) Explain(err error) error { return c.watchdog.Explain(err) }

func (c *sshConversation) Close() {
	if !c.asked {
		// It tells the server that nothing is wanted, which keeps its log quiet.
		_, _ = io.WriteString(c.stdin, "0000")
	}
	c.watchdog.Stop()
}
