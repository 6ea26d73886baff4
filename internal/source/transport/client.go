package transport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// Credentials say how to reach one origin.
type Credentials struct {
	Username, Password, Token string
	// CA adds to the system's authorities. Cert and Key are a client certificate.
	CA, Cert, Key []byte
	SkipVerify    bool
	// AnyOrigin sends the credentials to every origin. Only pass_credentials_all, in a
	// repositories.yaml that the operator imports, and a HelmRepository's passCredentials set it.
	AnyOrigin bool
	// OnChallenge is for a registry, whose challenge says where a login goes. The
	// session then sends none, and leaves that to its caller.
	OnChallenge bool
	// RefreshToken is what a registry's token service takes in place of a password.
	RefreshToken string
}

func (c Credentials) authorize(request *http.Request) {
	switch {
	case c.OnChallenge:
	case c.Token != "":
		request.Header.Set("Authorization", "Bearer "+c.Token)
	case c.Username+c.Password != "":
		request.SetBasicAuth(c.Username, c.Password)
	}
}

// Fingerprint hashes values that may be secret into a key for caches.
func Fingerprint(parts ...any) string {
	encoded, _ := json.Marshal(parts) // Only plain data is passed.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// Network is how the operator reaches servers.
type Network struct {
	Dialer Dialer
	// Timeout is how long a server may stay silent.
	Timeout time.Duration
	// Pauses lets sessions honour the Retry-After that an earlier one was sent.
	Pauses *Pauses
}

// Session is an HTTP client for one task.
type Session struct {
	*http.Client
	*Watchdog
	// Context ends when the server goes silent. Use it for each request.
	Context context.Context

	origin      *url.URL
	credentials Credentials
	dialer      Dialer
	secrets     redact.Secrets
	pauses      *Pauses
	pauseKey    string
	// own is for the session's origin, and presents the client certificate. other is for
	// any other origin.
	own, other *http.Transport
}

// Open returns a session whose credentials go to origin's scheme, host and port
// and nowhere else, whatever a redirect or an index says. Close it when done.
func (n Network) Open(ctx context.Context, origin *url.URL, credentials Credentials) (*Session, error) {
	config := &tls.Config{}
	if len(credentials.CA) > 0 {
		config.RootCAs, _ = x509.SystemCertPool()
		if config.RootCAs == nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(credentials.CA) {
			return nil, errors.New("the CA certificate is not in PEM")
		}
	}
	s := &Session{origin: origin, credentials: credentials, dialer: n.Dialer, other: n.transport(config.Clone())}
	s.pauses, s.pauseKey = n.Pauses, Fingerprint(origin.String(), credentials)
	s.secrets.Add(credentials.RefreshToken)
	for _, values := range origin.Query() {
		for _, value := range values {
			s.secrets.Add(value)
		}
	}
	config.InsecureSkipVerify = credentials.SkipVerify
	if len(credentials.Cert)+len(credentials.Key) > 0 {
		pair, err := tls.X509KeyPair(credentials.Cert, credentials.Key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	s.own, s.Client = n.transport(config), &http.Client{Transport: s}
	s.Context, s.Watchdog = Watch(ctx, n.Timeout)
	return s, nil
}

func (n Network) transport(config *tls.Config) *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: n.Dialer.DialContext, TLSClientConfig: config, ForceAttemptHTTP2: true}
}

// Close ends the session and its connections.
func (s *Session) Close() {
	s.Stop()
	s.own.CloseIdleConnections()
	s.other.CloseIdleConnections()
}

// RoundTrip implements http.RoundTripper.
func (s *Session) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := s.dialer.CheckLiteral(request.URL.Hostname()); err != nil {
		return nil, err
	}
	if refusal := s.pauses.current(s.pauseKey, s.pauses.now()); refusal != nil {
		return nil, refusal
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), "helm-operator"))
	// On a redirect, Referer would give the previous URL's query, which may be a signature,
	// to another server.
	request.Header.Del("Referer")
	via := s.other
	if s.credentials.AnyOrigin || sameOrigin(s.origin, request.URL) {
		via = s.own
		s.credentials.authorize(request)
	}
	s.rememberLogin(request)
	response, err := via.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if refusal := RefusalIn(response, s.pauses.now()); refusal != nil {
		response.Body.Close()
		s.pauses.add(s.pauseKey, refusal, s.pauses.now())
		return nil, refusal
	}
	s.received(0)
	response.Body = struct {
		io.Reader
		io.Closer
	}{s.Reader(response.Body), response.Body}
	return response, nil
}

// sameOrigin also allows the usual step up from http to https.
func sameOrigin(origin, target *url.URL) bool {
	port := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(origin.Hostname(), target.Hostname()) &&
		(port(origin) == port(target) || (port(origin) == "http:80" && port(target) == "https:443"))
}

// StatusError is an answer other than success. It leaves out the body, which
// could be anything.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
	if e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden {
		text += ": check the credentials"
	}
	return text
}

// IsAbsent reports whether a server has said that there is no such thing.
func IsAbsent(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && (status.Code == http.StatusNotFound || status.Code == http.StatusGone)
}

// Send makes a request. Any answer but 200 or 304 is a *StatusError.
func (s *Session) Send(method, target string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(s.Context, method, target, body)
	if err != nil {
		return nil, errors.New("the URL cannot be parsed")
	}
	maps.Copy(request.Header, header)
	response, err := s.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// A url.Error quotes the URL, with whatever secrets are in it, so keep only its cause.
		return nil, Outage(s.Explain(failed.Err))
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotModified {
		response.Body.Close()
		return nil, OutageIfDown(&StatusError{response.StatusCode}, response.StatusCode)
	}
	return response, nil
}

// Download returns a document of at most limit bytes.
func (s *Session) Download(target string, header http.Header, limit int64) ([]byte, error) {
	response, err := s.Send(http.MethodGet, target, header, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	content, err := io.ReadAll(Limit(response.Body, limit))
	return content, s.Explain(err)
}
