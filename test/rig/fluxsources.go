package rig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/yaml"
)

var sourceGroup = schema.GroupVersion{Group: "source.toolkit.fluxcd.io", Version: "v1"}

// sourceKinds has, for each kind, its resource and the spec with which Publish creates an
// object. Nothing is ever fetched from these addresses.
var sourceKinds = map[string]struct{ resource, spec string }{
	"OCIRepository":    {"ocirepositories", "{interval: 1h, url: 'oci://127.0.0.1:1/charts/hello'}"},
	"HelmChart":        {"helmcharts", "{interval: 1h, chart: hello, sourceRef: {kind: HelmRepository, name: unused}}"},
	"ExternalArtifact": {"externalartifacts", "{}"},
	"HelmRepository":   {"helmrepositories", "{interval: 1h, url: 'http://127.0.0.1:1/charts'}"},
	"GitRepository":    {"gitrepositories", "{interval: 1h, url: 'http://127.0.0.1:1/charts'}"},
	"Bucket":           {"buckets", "{interval: 1h, bucketName: charts, endpoint: '127.0.0.1:1'}"},
}

// SourceController stands in for Flux's source-controller. It fetches nothing: a test says
// what each source holds. It serves artifacts, and answers HelmCharts and requests to reconcile.
type SourceController struct {
	// URL is where it serves artifacts.
	URL string

	client dynamic.Interface
	queue  workqueue.TypedRateLimitingInterface[task]
	stores map[string]cache.Store

	mu sync.Mutex
	// published has the charts of each source, oldest first.
	published map[task][]Files
	// archives are found by the last part of their URL.
	archives     map[string][]byte
	requests     map[string]int
	interceptors map[string]func(http.ResponseWriter, *http.Request, http.Handler)
}

// Artifact is the status.artifact of a source.
type Artifact struct {
	URL            string      `json:"url"`
	Path           string      `json:"path"`
	Revision       string      `json:"revision"`
	Digest         string      `json:"digest"`
	Size           int         `json:"size"`
	LastUpdateTime metav1.Time `json:"lastUpdateTime"`
}

// StartSourceController runs the stand-in until ctx ends. The cluster must have Flux's CRDs.
func (c *Cluster) StartSourceController(ctx context.Context) (*SourceController, error) {
	config := rest.CopyConfig(c.Config)
	config.Timeout = 0
	watcher, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &SourceController{
		client: c.Dynamic, stores: map[string]cache.Store{},
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[task](10*time.Millisecond, time.Second)),
		published: map[task][]Files{}, archives: map[string][]byte{}, requests: map[string]int{},
		interceptors: map[string]func(http.ResponseWriter, *http.Request, http.Handler){},
	}
	factory := dynamicinformer.NewDynamicSharedInformerFactory(watcher, 0)
	for kind, about := range sourceKinds {
		informer := factory.ForResource(sourceGroup.WithResource(about.resource)).Informer()
		s.stores[kind] = informer.GetStore()
		add := func(item any) {
			if object := item.(*unstructured.Unstructured); !isAnswered(object) {
				s.queue.Add(task{kind, object.GetNamespace(), object.GetName()})
			}
		}
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, item any) { add(item) }}); err != nil {
			return nil, err
		}
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	context.AfterFunc(ctx, func() {
		s.queue.ShutDown()
		server.CloseClientConnections()
		server.Close()
	})
	factory.Start(ctx.Done())
	for range 4 {
		go s.work(ctx)
	}
	return s, nil
}

// Publish has a source hold a chart, and creates the source if there is none.
//
// The chart becomes the artifact of an OCIRepository, a HelmChart or an ExternalArtifact.
// A HelmRepository adds it to its charts, and a GitRepository or a Bucket has it at every
// path. The HelmCharts that name one of those three follow soon after.
func (s *SourceController) Publish(ctx context.Context, kind, namespace, name string, chart Files) (Artifact, error) {
	source := task{kind, namespace, name}
	s.mu.Lock()
	s.published[source] = append(s.published[source], chart)
	s.mu.Unlock()

	object := &unstructured.Unstructured{}
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %q}, spec: %s}", sourceGroup, kind, name, sourceKinds[kind].spec)
	if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
		return Artifact{}, err
	}
	object, err := s.objects(source).Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		object, err = s.objects(source).Get(ctx, name, metav1.GetOptions{})
	}
	if err != nil {
		return Artifact{}, err
	}
	var artifact Artifact
	for artifact, err = s.answer(ctx, source, object); apierrors.IsConflict(err); artifact, err = s.answer(ctx, source, object) {
		object, err = s.objects(source).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return Artifact{}, err
		}
	}
	for _, item := range s.stores["HelmChart"].List() {
		if helmChart := item.(*unstructured.Unstructured); sourceOf(helmChart) == source {
			s.queue.Add(task{"HelmChart", namespace, helmChart.GetName()})
		}
	}
	return artifact, err
}

// SetStatus applies a merge patch, in YAML, to the status of a source. It lasts until the next
// Publish, change of the spec or request to reconcile.
func (s *SourceController) SetStatus(ctx context.Context, kind, namespace, name, patch string) error {
	var status any
	if err := yaml.Unmarshal([]byte(patch), &status); err != nil {
		return err
	}
	return s.patchStatus(ctx, task{kind, namespace, name}, map[string]any{"status": status})
}

func (s *SourceController) patchStatus(ctx context.Context, source task, patch map[string]any) error {
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = s.objects(source).Patch(ctx, source.name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: "source-controller"}, "status")
	return err
}

func (s *SourceController) objects(source task) dynamic.ResourceInterface {
	return s.client.Resource(sourceGroup.WithResource(sourceKinds[source.kind].resource)).Namespace(source.namespace)
}

// Requests counts those for the artifacts of a namespace; "" means all of them.
func (s *SourceController) Requests(namespace string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[namespace]
}

// Intercept puts a function in front of the artifacts of a namespace. Nil removes it.
func (s *SourceController) Intercept(namespace string, fn func(w http.ResponseWriter, r *http.Request, artifacts http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptors[namespace] = fn
}

// serve answers for /<kind>/<namespace>/<name>/<file>.
func (s *SourceController) serve(w http.ResponseWriter, r *http.Request) {
	parts := strings.Split(r.URL.Path, "/")
	if len(parts) != 5 {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	s.requests[parts[2]]++
	s.requests[""]++
	archive, intercept := s.archives[parts[4]], s.interceptors[parts[2]]
	s.mu.Unlock()
	artifacts := http.NotFoundHandler()
	if archive != nil {
		artifacts = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	}
	if intercept != nil {
		intercept(w, r, artifacts)
		return
	}
	artifacts.ServeHTTP(w, r)
}

// store serves a chart as the artifact of a source.
func (s *SourceController) store(source task, chart Files) (Artifact, error) {
	archive, archiveErr := chart.Archive()
	metadata, metadataErr := chart.metadata()
	if err := cmp.Or(archiveErr, metadataErr); err != nil {
		return Artifact{}, err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(archive))
	file := path.Join(strings.ToLower(source.kind), source.namespace, source.name, sum+".tgz")
	artifact := Artifact{URL: s.URL + "/" + file, Path: file, Digest: "sha256:" + sum, Size: len(archive), LastUpdateTime: metav1.Now()}
	switch source.kind {
	case "OCIRepository":
		// A registry's manifest has another digest than the archive that it names.
		artifact.Revision = fmt.Sprintf("%s@sha256:%x", strings.ReplaceAll(metadata.Version, "+", "_"), sha256.Sum256([]byte(sum)))
	case "GitRepository":
		artifact.Revision = "master@sha1:" + sum[:40]
	case "HelmChart":
		artifact.Revision = metadata.Version
	default:
		artifact.Revision = artifact.Digest
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.archives[path.Base(file)] = archive
	return artifact, nil
}
