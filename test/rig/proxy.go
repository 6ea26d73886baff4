package rig

import (
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Fate is what a Proxy does with a request.
type Fate int

// The things that a Proxy can do with a request.
const (
	Forward Fate = iota
	// DropReply lets the request take effect and breaks the connection.
	DropReply
	// Refuse answers 503 without asking the API server.
	Refuse
	// FailStorage answers as an API server does while etcd elects a leader.
	FailStorage
	// Throttle answers 429, as an API server does whose queues are full.
	Throttle
	// DelayReply lets the request take effect, and answers a second later.
	DelayReply
)

// Proxy stands between one client and the API server, to watch its requests and
// to make them fail.
type Proxy struct {
	// Kubeconfig leads through the proxy.
	Kubeconfig string

	server  *httptest.Server
	forward *httputil.ReverseProxy

	mu    sync.Mutex
	judge func(*http.Request) Fate
	// watchesHeld is locked while no watch may deliver.
	watchesHeld sync.RWMutex
}

// StartProxy starts a proxy that forwards everything, with its files in dir.
func (c *Cluster) StartProxy(dir string) (*Proxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{Kubeconfig: filepath.Join(dir, "proxy.kubeconfig"), forward: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		// Break the connection, as an API server that is down would, instead of answering 502.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}}
	p.forward.ModifyResponse = func(reply *http.Response) error {
		if reply.Request.URL.Query().Get("watch") == "true" {
			reply.Body = heldBody{reply.Body, &p.watchesHeld}
		}
		return nil
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.Config.ErrorLog, p.server.EnableHTTP2 = quiet, true
	p.server.StartTLS()
	config := &rest.Config{Host: p.server.URL, BearerToken: c.Config.BearerToken}
	config.CAData = CertificateOf(p.server)
	return p, WriteKubeconfig(p.Kubeconfig, config)
}

// CertificateOf returns a test server's certificate in PEM.
func CertificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// Judge has fn decide the fate of each request. It may block. Nil forwards all.
func (p *Proxy) Judge(fn func(*http.Request) Fate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.judge = fn
}

// Count forwards all requests from now on, and counts those with that method and end of their path.
func (p *Proxy) Count(method, pathSuffix string) *atomic.Int64 {
	count := new(atomic.Int64)
	p.Judge(func(r *http.Request) Fate {
		if r.Method == method && strings.HasSuffix(r.URL.Path, pathSuffix) {
			count.Add(1)
		}
		return Forward
	})
	return count
}

// HoldWatches keeps all events back until resume, so that the client's caches lag.
func (p *Proxy) HoldWatches() (resume func()) {
	p.watchesHeld.Lock()
	return sync.OnceFunc(p.watchesHeld.Unlock)
}

type heldBody struct {
	io.ReadCloser
	held *sync.RWMutex
}

func (b heldBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.held.RLock()
	defer b.held.RUnlock()
	return n, err
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	judge := p.judge
	p.mu.Unlock()
	fate := Forward
	if judge != nil {
		fate = judge(r)
	}
	switch fate {
	case Forward:
		p.forward.ServeHTTP(w, r)
	case DropReply:
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case DelayReply:
		reply := httptest.NewRecorder()
		p.forward.ServeHTTP(reply, r)
		time.Sleep(time.Second)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	case Throttle:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	case Refuse:
		http.Error(w, "refused by the test's proxy", http.StatusServiceUnavailable)
	case FailStorage:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = io.WriteString(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":500,"message":"etcdserver: leader changed"}`)
	}
}

// Stop ends the proxy.
func (p *Proxy) Stop() {
	p.server.Listener.Close()
	p.server.CloseClientConnections()
	p.server.Close()
}
