package fluxv2

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	kjson "sigs.k8s.io/json"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// controllerName is the field manager, and the source of Events. Under another name,
// helm-controller could not remove a field that the operator had applied.
const controllerName = "helm-controller"

// HelmRelease is Flux's type, with what its decoding would drop without a word.
type HelmRelease struct {
	helmv2.HelmRelease
	// Unknown has the paths of the spec's fields that the type lacks, as those of a newer Flux.
	Unknown []string `json:"-"`
	// Unreadable says why the object was decoded only in part.
	Unreadable string `json:"-"`
}

// UnmarshalJSON fails only for an object without a name. One with a field that does not fit,
// such as a duration of a thousand years, would otherwise fail every list and watch.
func (hr *HelmRelease) UnmarshalJSON(data []byte) error {
	*hr = HelmRelease{}
	unknown, err := kjson.UnmarshalStrict(data, &hr.HelmRelease, kjson.DisallowUnknownFields)
	for _, each := range unknown {
		if field, ok := errors.AsType[kjson.FieldError](each); ok && strings.HasPrefix(field.FieldPath(), "spec.") {
			hr.Unknown = append(hr.Unknown, field.FieldPath())
		}
	}
	if err == nil {
		return nil
	}
	// The decoding has stopped at that field. The status must not be lost with it, nor
	// the fields after it, such as spec.suspend and spec.kubeConfig.
	rest := struct {
		Metadata *metav1.ObjectMeta         `json:"metadata"`
		Spec     map[string]json.RawMessage `json:"spec"`
		Status   *helmv2.HelmReleaseStatus  `json:"status"`
	}{Metadata: &hr.ObjectMeta, Status: &hr.Status}
	if kjson.UnmarshalCaseSensitivePreserveInts(data, &rest) != nil && hr.Name == "" {
		return err
	}
	for name, value := range rest.Spec {
		field, _ := json.Marshal(map[string]json.RawMessage{name: value}) // It was decoded from JSON.
		_ = kjson.UnmarshalCaseSensitivePreserveInts(field, &hr.Spec)     // err tells of the first that fails.
	}
	hr.Unreadable = err.Error()
	return nil
}

// DeepCopy returns a copy that the caller may change.
func (hr *HelmRelease) DeepCopy() *HelmRelease {
	return &HelmRelease{*hr.HelmRelease.DeepCopy(), hr.Unknown, hr.Unreadable}
}

// DeepCopyObject is DeepCopy.
func (hr *HelmRelease) DeepCopyObject() runtime.Object { return hr.DeepCopy() }

// Key is the object's namespace and name.
func (hr *HelmRelease) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: hr.Namespace, Name: hr.Name}
}

// HelmReleaseList is a list of HelmReleases.
type HelmReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []HelmRelease `json:"items"`
}

// DeepCopyObject returns a copy that the caller may change.
func (l *HelmReleaseList) DeepCopyObject() runtime.Object {
	copied := &HelmReleaseList{TypeMeta: l.TypeMeta}
	l.DeepCopyInto(&copied.ListMeta)
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopy())
	}
	return copied
}

var kind = helmreleases.Kind[*HelmRelease, *HelmReleaseList]{
	GroupVersion: helmv2.GroupVersion, Scheme: runtime.NewScheme(), Finalizer: helmv2.HelmReleaseFinalizer, FieldManager: controllerName,
	New:     func() *HelmRelease { return &HelmRelease{} },
	NewList: func() *HelmReleaseList { return &HelmReleaseList{} },
}

func init() {
	kind.Scheme.AddKnownTypes(kind.GroupVersion, &HelmRelease{}, &HelmReleaseList{})
	metav1.AddToGroupVersion(kind.Scheme, kind.GroupVersion)
}

// Client reads and writes the HelmReleases of one namespace, or of all.
type Client = *gentype.ClientWithList[*HelmRelease, *HelmReleaseList]

// HelmReleases returns the client for a namespace; "" means all of them.
func HelmReleases(clients *cluster.Clients, namespace string) Client {
	return kind.Client(clients, namespace)
}

// Find reads a HelmRelease from the API server. It returns nil without an error only if
// there definitely is none.
func Find(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (*HelmRelease, error) {
	return kind.Find(ctx, clients, key)
}

// Reader reads Defs from the API server, and never from a cache.
type Reader = helmreleases.Reader[*HelmRelease, *HelmReleaseList]

// NewReader returns a Reader.
func NewReader(clients *cluster.Clients, settings Settings) Reader {
	return Reader{Kind: kind, Clients: clients, DefOf: func(hr *HelmRelease) *model.Def { return DefOf(hr, settings) }}
}
