package release

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// kubeClient is the cluster as Helm sees it during one action. Helm's own
// client cannot be cancelled, rebuilds its schemas for each manifest, and
// changes and deletes objects by name, whoever owns them.
type kubeClient struct{ *session }

var _ interface {
	kube.Interface
	kube.InterfaceExt
	kube.InterfaceDeletionPropagation
} = kubeClient{}

// IsReachable saves a request: the next one would tell as much.
func (kubeClient) IsReachable() error { return nil }

// Build reads a manifest. Helm asks for validation of exactly those that are
// new; disableOpenAPIValidation is not passed to it, and applies further down.
func (k kubeClient) Build(reader io.Reader, validate bool) (infos kube.ResourceList, err error) {
	defer k.note(&err)
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	when := applied
	if validate {
		when = toApply
	}
	objects, err := k.read(string(text), when)
	if err != nil {
		return nil, err
	}
	// Helm builds the release's manifest before it stores the revision, and hooks only after.
	isManifest := when == toApply && k.version == 0 && (k.action == Install || k.action == Upgrade)
	if isManifest {
		if err := k.acceptManifest(objects); err != nil {
			return nil, err
		}
	}
	for _, o := range objects {
		info := infoOf(o)
		if isManifest {
			info.Client = nothingExists
			k.manifestInfos.Insert(info)
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// nothingExists is the client with which Helm checks that a manifest's objects are
// free. acceptManifest has made that check by then, and knows more: an object may
// have been a hook of this release. So Helm is told, with no request, that none exists.
var nothingExists, _ = rest.NewRESTClient(&url.URL{}, "", // It has no way to fail.
	rest.ClientContentConfig{Negotiator: runtime.NewClientNegotiator(scheme.Codecs, schema.GroupVersion{})}, nil, &http.Client{Transport: notFound{}})

type notFound struct{}

func (notFound) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
}

// read locates a manifest's objects, and validates those that are to be applied.
func (s *session) read(manifest string, when purpose) ([]*object, error) {
	key := parsedKey{manifest, when}
	objects, known := s.parsed[key]
	if !known {
		var err error
		if objects, err = s.locate(s.ctx, manifest, when); err == nil && when == toApply {
			err = s.validate(objects)
		}
		if err != nil {
			return nil, err
		}
		s.parsed[key] = objects
	}
	return objects, nil
}

type parsedKey struct {
	manifest string
	when     purpose
}

// Create is how Helm makes both the manifest of an install and each hook. They are
// told apart by which Build they came from, and never by what the objects say.
func (k kubeClient) Create(infos kube.ResourceList) (_ *kube.Result, err error) {
	defer k.note(&err)
	if slices.ContainsFunc(infos, k.manifestInfos.Has) {
		return k.converge(infos, k.hr.Apply.Force)
	}
	for _, info := range infos {
		if err := k.createHook(info); err != nil {
			return nil, err
		}
	}
	return &kube.Result{Created: infos}, k.awaitServed()
}

// Update ignores what Helm takes for the original. That is the last deployed
// revision alone, and would miss what failed ones have left since.
func (k kubeClient) Update(_, infos kube.ResourceList, force bool) (result *kube.Result, err error) {
	// Helm reads the result even after an error, and so after a panic.
	result = &kube.Result{}
	defer k.note(&err)
	return k.converge(infos, force)
}

// Delete is how Helm removes hooks.
func (k kubeClient) Delete(infos kube.ResourceList) (*kube.Result, []error) {
	if k.hookRunsOn {
		// Helm takes the hook for failed, but it is only the operator that cannot go on.
		return &kube.Result{}, nil
	}
	return k.deleteEach(infos, k.deleteHook)
}

// DeleteWithPropagationPolicy is how Helm removes a release's objects.
func (k kubeClient) DeleteWithPropagationPolicy(infos kube.ResourceList, _ metav1.DeletionPropagation) (*kube.Result, []error) {
	return k.deleteEach(infos, k.deleteOwned)
}

func (k kubeClient) deleteEach(infos kube.ResourceList, remove func(*object) error) (*kube.Result, []error) {
	var failures []error
	for _, info := range infos {
		err := func() (err error) {
			defer k.note(&err)
			return remove(objectOf(info))
		}()
		if err != nil {
			failures = append(failures, err)
		}
	}
	return &kube.Result{Deleted: infos}, failures
}

func (k kubeClient) Wait(infos kube.ResourceList, timeout time.Duration) (err error) {
	defer k.note(&err)
	return k.awaitReady(infos, timeout)
}

func (k kubeClient) WatchUntilReady(infos kube.ResourceList, timeout time.Duration) (err error) {
	defer k.note(&err)
	for _, info := range infos {
		if err := k.awaitHook(objectOf(info), timeout); err != nil {
			k.hookRunsOn = k.isOutage(err) && !errors.Is(err, worker.ErrSuperseded)
			return err
		}
	}
	return nil
}

func (k kubeClient) WaitForDelete(infos kube.ResourceList, timeout time.Duration) (err error) {
	defer k.note(&err)
	for _, info := range infos {
		if err := k.awaitDeletion(objectOf(info), timeout); err != nil {
			return err
		}
	}
	return nil
}

var errUnused = errors.New("no action of the operator's waits in this way")

func (kubeClient) WaitWithJobs(kube.ResourceList, time.Duration) error { return errUnused }

func (kubeClient) WaitAndGetCompletedPodPhase(string, time.Duration) (corev1.PodPhase, error) {
	return corev1.PodUnknown, errUnused
}
