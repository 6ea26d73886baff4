// Package cluster holds the clients, discovery and watches that all passes
// share.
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
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// FieldManager is the name under which the operator writes. Flux v1 used the
// same one, so fields keep their manager.
const FieldManager = "helm-operator"

// requestTimeout frees a pass from an API server that has stopped answering.
const requestTimeout = time.Minute

// Scheme knows the HelmRelease types.
var Scheme = runtime.NewScheme()

func init() { utilruntime.Must(v1.AddToScheme(Scheme)) }

// HelmReleaseClient reads and writes the HelmReleases of one namespace, or all.
type HelmReleaseClient = *gentype.ClientWithList[*v1.HelmRelease, *v1.HelmReleaseList]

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
	helmReleases rest.Interface
	unstructured sync.Map // schema.GroupVersion -> *rest.RESTClient
}

// NewClients makes the clients. It sends no request.
func NewClients(config *rest.Config) (*Clients, error) {
	return newClients(config, requestTimeout)
}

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
	typed := rest.CopyConfig(config)
	typed.NegotiatedSerializer = serializer.NewCodecFactory(Scheme).WithoutConversion()
	helmReleases, typedErr := restClient(typed, v1.SchemeGroupVersion, &http.Client{Transport: shallow{transport}, Timeout: timeout})
	if err := errors.Join(coreErr, dynamicErr, metadataErr, typedErr); err != nil {
		return nil, err
	}
	c.Core, c.Dynamic, c.Metadata, c.helmReleases = core, dyn, meta, helmReleases
	c.Discovery = newDiscovery(core.DiscoveryClient)
	return c, nil
}

// HelmReleases returns the client for a namespace; "" means all of them.
func (c *Clients) HelmReleases(namespace string) HelmReleaseClient {
	return gentype.NewClientWithList("helmreleases", c.helmReleases, runtime.NewParameterCodec(Scheme), namespace,
		func() *v1.HelmRelease { return &v1.HelmRelease{} },
		func() *v1.HelmReleaseList { return &v1.HelmReleaseList{} })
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
