package cluster

import (
	"cmp"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// FieldManager is the name under which the operator writes. Flux v1 used the
// same one, so fields keep their manager.
const FieldManager = "helm-operator"

// requestTimeout frees a pass from an API server that has stopped answering.
const requestTimeout = time.Minute

// Clients are the API clients of one identity. They share one connection and
// one rate limit.
type Clients struct {
	// Account is the ServiceAccount that they impersonate, or zero.
	Account   types.NamespacedName
	Config    *rest.Config
	Core      kubernetes.Interface
	Dynamic   dynamic.Interface
	Metadata  metadata.Interface
	Discovery *Discovery

	http         *http.Client
	typed        sync.Map // schema.GroupVersion -> *rest.RESTClient
	unstructured sync.Map // schema.GroupVersion -> *rest.RESTClient
}

// NewClients makes the clients. It sends no request.
func NewClients(config *rest.Config) (*Clients, error) {
	return newClients(config, requestTimeout)
}

// WithoutTimeout returns clients of the same identity whose requests may last as long as a watch does.
func (c *Clients) WithoutTimeout() (*Clients, error) { return newClients(c.Config, 0) }

func newClients(config *rest.Config, timeout time.Duration) (*Clients, error) {
	config = rest.CopyConfig(config)
	config.Timeout = timeout
	config.UserAgent = FieldManager
	if config.RateLimiter == nil && config.QPS > 0 {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Clients{Config: config, http: httpClient}
	transport := cmp.Or(httpClient.Transport, http.DefaultTransport)

	protobuf := rest.CopyConfig(config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	core, coreErr := kubernetes.NewForConfigAndClient(protobuf, httpClient)
	dyn, dynamicErr := dynamic.NewForConfigAndClient(config, &http.Client{Transport: unknownFields{transport}, Timeout: timeout})
	meta, metadataErr := metadata.NewForConfigAndClient(config, httpClient)
	if err := errors.Join(coreErr, dynamicErr, metadataErr); err != nil {
		return nil, err
	}
	c.Core, c.Dynamic, c.Metadata = core, dyn, meta
	c.Discovery = newDiscovery(core.DiscoveryClient)
	return c, nil
}

// Typed returns a REST client for custom resources whose Go types are in the scheme. It
// cuts off JSON that is nested too deeply to decode, so that one such object cannot fail
// every list and watch.
func (c *Clients) Typed(gv schema.GroupVersion, scheme *runtime.Scheme) (*rest.RESTClient, error) {
	if client, ok := c.typed.Load(gv); ok {
		return client.(*rest.RESTClient), nil
	}
	config := rest.CopyConfig(c.Config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	transport := shallow{cmp.Or(c.http.Transport, http.DefaultTransport)}
	client, err := restClient(config, gv, &http.Client{Transport: transport, Timeout: c.Config.Timeout})
	if err == nil {
		c.typed.Store(gv, client)
	}
	return client, err
}

// Unstructured returns a REST client for any group and version, as Helm's
// resource lists need one.
func (c *Clients) Unstructured(gv schema.GroupVersion) (*rest.RESTClient, error) {
	if client, ok := c.unstructured.Load(gv); ok {
		return client.(*rest.RESTClient), nil
	}
	client, err := restClient(dynamic.ConfigFor(c.Config), gv, c.http)
	if err == nil {
		c.unstructured.Store(gv, client)
	}
	return client, err
}

func restClient(config *rest.Config, gv schema.GroupVersion, client *http.Client) (*rest.RESTClient, error) {
	config.GroupVersion = &gv
	config.APIPath = "/apis"
	if gv.Group == "" {
		config.APIPath = "/api"
	}
	return rest.RESTClientForConfigAndClient(config, client)
}
