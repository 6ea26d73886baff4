package source

import (
	"context"
	// These make the algorithms that source-controller can be told to use available to go-digest.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/opencontainers/go-digest"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

const (
	maxArtifactSize = 32 << 20
	// The pause between two attempts doubles from the first to the longest.
	firstArtifactPause   = 250 * time.Millisecond
	longestArtifactPause = 30 * time.Second
)

// ArtifactOptions say how artifacts are downloaded.
type ArtifactOptions struct {
	// Attempts is how often a server that is down is asked. Timeout limits each attempt.
	Attempts int
	Timeout  time.Duration
	// ControllerHost and WatcherHost, if set, replace the host in the URLs of source-controller and source-watcher.
	ControllerHost, WatcherHost string
	// ViaAPIServer reaches a Service through the API server's proxy, as is needed from outside the cluster.
	ViaAPIServer bool
}

func (r *Resolver) artifactSource(artifact model.ArtifactChart) (Source, error) {
	location, err := r.Artifacts.locate(artifact.URL)
	if err != nil {
		return Source{}, fmt.Errorf("the artifact of %s: %w", artifact.Of, err)
	}
	// A commit that leaves the artifact as it is makes no other source of it.
	identity := artifact
	identity.Commit = ""
	return Source{
		URL: artifact.Of, Ref: artifact.Revision, ID: transport.Fingerprint(identity),
		open: func(changeHandler) origin {
			return &artifactOrigin{resolver: r, artifact: artifact, location: location}
		},
	}, nil
}

// locate returns the URL at which to ask for an artifact.
func (o ArtifactOptions) locate(published string) (*url.URL, error) {
	location, err := url.Parse(published)
	if err != nil || (location.Scheme != "http" && location.Scheme != "https") {
		return nil, errors.New("its URL must start with http:// or https://")
	}
	host := o.ControllerHost
	if strings.HasPrefix(location.Host, "source-watcher") {
		host = o.WatcherHost
	}
	if host != "" {
		location.Host = host
	}
	return location, nil
}

// artifactOrigin has one artifact, which never changes: another digest is another Source.
type artifactOrigin struct {
	resolver *Resolver
	artifact model.ArtifactChart
	location *url.URL
	held     atomic.Pointer[Chart]
}

func (*artifactOrigin) close() {}

func (o *artifactOrigin) chart(ctx context.Context, _ time.Time) (Chart, error) {
	if held := o.held.Load(); held != nil {
		return *held, nil
	}
	loaded, err := o.shared(ctx)
	if err != nil {
		// The object has said which chart is current, so there is no last good one to fall back on.
		return Chart{}, transport.NoOutage(err)
	}
	chart, err := trackDigest(Chart{Chart: loaded, Revision: o.artifact.Revision, Commit: o.artifact.Commit, readFile: filesOf(loaded)}, o.artifact.Tracking)
	if err != nil {
		return Chart{}, fmt.Errorf("%s: %w", o.artifact.Of, err)
	}
	o.held.Store(&chart)
	return chart, nil
}

// failedAt is the error of a download, with the URL that was tried.
type failedAt struct {
	url string
	error
}

func (f failedAt) Unwrap() error { return f.error }

// shared downloads once for all objects whose artifacts have one digest and one server.
func (o *artifactOrigin) shared(ctx context.Context) (*chartbuild.Chart, error) {
	own := o.location.String()
	load := func(ctx context.Context, _ *chartbuild.Chart) (*chartbuild.Chart, error) {
		chart, err := o.load(ctx)
		if err != nil {
			return nil, failedAt{own, fmt.Errorf("the artifact of %s at %s: %w", o.artifact.Of, address.Display(o.location), err)}
		}
		return chart, nil
	}
	chart, err := o.resolver.artifacts.Get(ctx, o.artifact.Digest+" "+o.location.Host, time.Time{}, load)
	if failed, ok := errors.AsType[failedAt](err); ok && failed.url != own {
		// That another object's file is missing says nothing about this one's.
		return o.resolver.artifacts.Get(ctx, o.artifact.Digest+" "+own, time.Time{}, load)
	}
	return chart, err
}

func (o *artifactOrigin) load(ctx context.Context) (*chartbuild.Chart, error) {
	wanted, err := digest.Parse(o.artifact.Digest)
	if err != nil {
		return nil, fmt.Errorf("its digest %q cannot be checked: it must be of sha256, sha384 or sha512", o.artifact.Digest)
	}
	archive, err := o.downloadWithRetries(ctx)
	if err != nil {
		return nil, err
	}
	if wanted.Algorithm().FromBytes(archive) != wanted {
		// The digest that it has is left out. It would tell whoever wrote the status about any page in the network.
		return nil, fmt.Errorf("it does not have the digest %s, which the object's status gives", wanted)
	}
	return o.resolver.Assembly.fromArchive(ctx, archive, true)
}

func (o *artifactOrigin) downloadWithRetries(ctx context.Context) ([]byte, error) {
	pause := firstArtifactPause
	for attempt := 1; ; attempt++ {
		archive, err := o.download(ctx)
		if transport.IsAbsent(err) {
			// source-controller loses its files when it restarts, and makes them again.
			return nil, errors.New("it is not there yet, and is asked for again")
		}
		if !transport.IsOutage(err) || attempt >= o.resolver.Artifacts.Attempts {
			return archive, err
		}
		if _, err := worker.Receive(ctx, time.After(pause)); err != nil {
			return nil, err
		}
		pause = min(2*pause, longestArtifactPause)
	}
}

func (o *artifactOrigin) download(ctx context.Context) ([]byte, error) {
	options := o.resolver.Artifacts
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	if path := proxyPathOf(o.location); options.ViaAPIServer && path != "" {
		return o.downloadViaAPIServer(ctx, path)
	}
	network := o.resolver.Network
	network.Timeout = options.Timeout
	session, err := network.Open(ctx, o.location, transport.Credentials{})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	// Go would unpack a file that is labelled as compressed in transit, and so change its digest.
	archive, err := session.Download(o.location.String(), http.Header{"Accept-Encoding": {"identity"}}, maxArtifactSize)
	if err != nil && ctx.Err() != nil {
		return nil, transport.Outage(fmt.Errorf("the download took longer than --http-timeout, which is %s", options.Timeout))
	}
	return archive, err
}

// proxyPathOf returns the path at which the API server passes a request on to a Service.
// It is empty unless the URL's host is <service>.<namespace>.svc, with or without a domain.
func proxyPathOf(location *url.URL) string {
	labels := strings.Split(location.Hostname(), ".")
	if len(labels) < 3 || labels[2] != "svc" || strings.Contains(location.Path, "..") {
		return ""
	}
	port := location.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[location.Scheme]
	}
	return fmt.Sprintf("/api/v1/namespaces/%s/services/%s:%s:%s/proxy%s", labels[1], location.Scheme, labels[0], port, location.Path)
}

func (o *artifactOrigin) downloadViaAPIServer(ctx context.Context, path string) ([]byte, error) {
	body, err := o.resolver.Accounts.Operator.Core.Discovery().RESTClient().Get().AbsPath(path).Stream(ctx)
	if err != nil {
		advice := "forward a port to the Service, and set SOURCE_CONTROLLER_LOCALHOST to its host and port"
		if apierrors.IsForbidden(err) {
			advice = "get the right to services/proxy, or " + advice
		}
		return nil, fmt.Errorf("the API server's proxy did not deliver it (%w): %s", err, advice)
	}
	defer body.Close()
	return io.ReadAll(transport.Limit(body, maxArtifactSize))
}
