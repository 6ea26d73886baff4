package mirror

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// userAgent starts as git's does, since some hosts tell clones from browsers by it.
const userAgent = "git/2.0 (helm-operator)"

// dumbListing is the start of the plain file info/refs, which is empty if the
// repository is.
var dumbListing = regexp.MustCompile(`^([0-9a-f]{40}\t|$)`)

// httpUploadPack speaks git's smart HTTP protocol.
type httpUploadPack struct {
	*transport.Session
	base string
	open io.Closer
}

func connectHTTP(ctx context.Context, remote Remote, options Options) (uploadPack, error) {
	credentials, err := httpCredentials(remote, options.Home)
	if err != nil {
		return nil, err
	}
	exposed := remote.url.Scheme == "http" && !transport.IsLoopback(remote.url.Hostname())
	if exposed && credentials.Username+credentials.Password+credentials.Token != "" && !options.AllowHTTPCredentials {
		return nil, errors.New("credentials are not sent over plain HTTP: use https://, or start the operator with --git-allow-http-credentials")
	}
	session, err := options.network().Open(ctx, remote.url, credentials)
	if err != nil {
		return nil, err
	}
	return &httpUploadPack{Session: session, base: strings.TrimRight(remote.String(), "/"), open: http.NoBody}, nil
}

func httpCredentials(remote Remote, home string) (transport.Credentials, error) {
	if auth := remote.auth; auth != nil {
		return transport.Credentials{
			Username: auth.Username, Password: auth.Password, Token: auth.BearerToken, CA: auth.CAFile, Cert: auth.ClientCert, Key: auth.ClientKey,
		}, nil
	}
	text, err := readOwnIn(home, ".netrc")
	if err != nil {
		return transport.Credentials{}, err
	}
	entries, err := parseNetrc(string(text))
	if err != nil {
		return transport.Credentials{}, fmt.Errorf("the operator's ~/.netrc: %w", err)
	}
	user := remote.url.User.Username()
	for _, entry := range entries {
		if strings.EqualFold(entry.machine, remote.url.Hostname()) && (user == "" || entry.login == "" || entry.login == user) {
			return transport.Credentials{Username: cmp.Or(entry.login, user), Password: entry.password}, nil
		}
	}
	// A user without a password may be a token.
	return transport.Credentials{Username: user}, nil
}

// readOwnIn is readOwn for a file in a folder. An empty dir means that the caller may not
// use the operator's files, and the file then counts as absent.
func readOwnIn(dir, name string) ([]byte, error) {
	if dir == "" {
		return nil, nil
	}
	return readOwn(filepath.Join(dir, name))
}

// readOwn reads one of the operator's own text files. An absent one is empty.
func readOwn(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return bytes.ReplaceAll(textfile.Decode(text), []byte("\r\n"), []byte("\n")), err
}

func (c *httpUploadPack) listing() (io.Reader, error) {
	const refs = "/info/refs"
	response, err := c.send(http.MethodGet, refs+"?service=git-upload-pack", http.Header{}, nil) //nolint:bodyclose // Close does.
	if status, ok := errors.AsType[*transport.StatusError](err); ok && status.Code == http.StatusNotFound {
		return nil, errors.New("repository not found: check the URL, and that the credentials may read it")
	} else if ok && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden) {
		return nil, fmt.Errorf("%w in spec.chart.secretRef", err)
	} else if err != nil {
		return nil, err
	}
	// A repository that has moved is asked for its pack at the new place.
	c.base = strings.TrimSuffix(address.Display(response.Request.URL), refs)
	listing := bufio.NewReader(response.Body)
	start, err := listing.Peek(hashLength + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if dumbListing.Match(start) && !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-upload-pack") {
		return nil, errors.New("the server offers only git's dumb HTTP protocol (static files), which is not supported: " +
			"serve the repository with git http-backend, or use SSH")
	}
	return listing, nil
}

func (c *httpUploadPack) ask(request []byte) (io.Reader, error) {
	response, err := c.send(http.MethodPost, "/git-upload-pack", http.Header{ //nolint:bodyclose // Close does.
		"Content-Type": {"application/x-git-upload-pack-request"}, "Accept": {"application/x-git-upload-pack-result"},
	}, bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (c *httpUploadPack) send(method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	c.open.Close()
	header.Set("User-Agent", userAgent)
	response, err := c.Send(method, c.base+path, header, body)
	if err == nil {
		c.open = response.Body
	}
	return response, err
}

func (c *httpUploadPack) Close() {
	c.open.Close()
	c.Session.Close()
}
