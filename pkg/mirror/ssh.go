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

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// maxStderr is how much of a server's standard error is kept.
const maxStderr = 500

// sshUploadPack runs git-upload-pack on a server.
type sshUploadPack struct {
	watchdog *transport.Watchdog
	stdin    io.WriteCloser
	stdout   io.Reader
	// stderr delivers the server's standard error once that ends.
	stderr chan string
	asked  bool
}

func connectSSH(ctx context.Context, remote Remote, options Options) (uploadPack, error) {
	target, err := sshTargetFor(remote, options)
	if err != nil {
		return nil, err
	}
	ctx, watchdog := transport.Watch(ctx, options.Timeout)
	c := &sshUploadPack{watchdog: watchdog, stderr: make(chan string, 1)}
	if err := c.start(ctx, target, remote.url.Path, options.network().Dialer); err != nil {
		watchdog.Stop()
		return nil, watchdog.Explain(err)
	}
	return c, nil
}

func (c *sshUploadPack) start(ctx context.Context, target *sshTarget, path string, dialer transport.Dialer) error {
	// The server's git would take a path that starts with a dash for an option.
	if strings.HasPrefix(path, "-") {
		return errors.New("the repository's path cannot start with a dash")
	}
	conn, err := dialSSH(ctx, target.address, dialer)
	if err != nil {
		return transport.Outage(err)
	}
	// Closing the connection is the one thing that ends every kind of stall.
	context.AfterFunc(ctx, func() { conn.Close() })
	client, channels, requests, err := ssh.NewClientConn(conn, target.nameOnFile, target.config)
	if err != nil {
		return target.explain(err)
	}
	session, err := ssh.NewClient(client, channels, requests).NewSession()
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
		text, _ := io.ReadAll(io.LimitReader(stderr, maxStderr))
		c.stderr <- strings.Join(strings.Fields(string(text)), " ")
		_, _ = io.Copy(io.Discard, stderr)
	}()
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return session.Start("git-upload-pack " + shellQuote(path))
}

// dialSSH honours ALL_PROXY and NO_PROXY.
func dialSSH(ctx context.Context, address string, dialer transport.Dialer) (net.Conn, error) {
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

func (c *sshUploadPack) listing() (io.Reader, error) {
	buffered := bufio.NewReader(c.stdout)
	if _, err := buffered.Peek(1); err != nil {
		return nil, fmt.Errorf("the server refused: %s", cmp.Or(<-c.stderr, err.Error()))
	}
	c.stdout = buffered
	return buffered, nil
}

func (c *sshUploadPack) ask(request []byte) (io.Reader, error) {
	c.asked = true
	_, err := c.stdin.Write(request)
	return c.stdout, err
}

func (c *sshUploadPack) Explain(err error) error { return c.watchdog.Explain(err) }

func (c *sshUploadPack) Close() {
	if !c.asked {
		// A flush packet tells the server that nothing is wanted. Without it, the server logs an error.
		_, _ = io.WriteString(c.stdin, "0000")
	}
	c.watchdog.Stop()
}
