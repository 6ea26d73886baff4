package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// The kinds of Object.
const (
	Secret    = "Secret"
	ConfigMap = "ConfigMap"
)

// Object names a Secret or a ConfigMap.
type Object struct{ Kind, Namespace, Name string }

func (o Object) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// absent marks an input that definitely does not exist: all that optional excuses.
type absent struct{ error }

var errNotFound = absent{errors.New("not found")}

// objectBody is zero for an object that does not exist.
type objectBody struct {
	// uid is set for a Secret.
	uid             types.UID
	resourceVersion string
	data            map[string][]byte
}

// reading is an object as one account sees it.
type reading struct {
	Object
	account types.NamespacedName
}

// readerOf leaves a HelmRelease's own namespace to the operator: whoever can write
// one there can name any of its accounts anyway, as with a pod.
func (r *Resolver) readerOf(request Request, object Object) (*cluster.Clients, error) {
	switch {
	case object.Namespace == request.Namespace:
		return r.Accounts.Operator, nil
	case r.OwnNamespaceOnly:
		return nil, fmt.Errorf("the operator runs with --no-cross-namespace-refs: put it in namespace %s", request.Namespace)
	}
	return r.Accounts.For(fluxv1.DefOf(request.HelmRelease)), nil
}

// read returns an object's data. Only the bodies in use are kept, and the watch
// on the metadata tells whether one is current.
func (r *Resolver) read(ctx context.Context, request Request, object Object) (objectBody, error) {
	reader, err := r.readerOf(request, object)
	if err != nil {
		return objectBody{}, err
	}
	request.Reading(object)
	fetch := func(ctx context.Context, _ objectBody) (objectBody, error) { return get(ctx, reader, object) }
	key, now := reading{object, reader.Account}, time.Now()
	body, err := r.objects.Get(ctx, key, request.NotBefore, fetch)
	if err == nil && !r.isCurrent(object, body) {
		body, err = r.objects.Get(ctx, key, now, fetch)
	}
	if err == nil && body.resourceVersion == "" {
		err = errNotFound
	}
	return body, err
}

func (r *Resolver) isCurrent(object Object, body objectBody) bool {
	watch := r.Watches.Secrets
	if object.Kind == ConfigMap {
		watch = r.Watches.ConfigMaps
	}
	var watched string
	if metadata := watch.Get(object.Namespace, object.Name); metadata != nil {
		watched = metadata.ResourceVersion
	}
	return r.Watches.Covers(object.Namespace) && watched == body.resourceVersion
}

func get(ctx context.Context, reader *cluster.Clients, object Object) (objectBody, error) {
	core, body := reader.Core.CoreV1(), objectBody{data: map[string][]byte{}}
	if object.Kind == Secret {
		secret, err := core.Secrets(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
		if err != nil {
			return objectBody{}, unlessNotFound(err)
		}
		body.uid, body.resourceVersion = secret.UID, secret.ResourceVersion
		maps.Copy(body.data, secret.Data)
		return body, nil
	}
	configMap, err := core.ConfigMaps(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
	if err != nil {
		return objectBody{}, unlessNotFound(err)
	}
	body.resourceVersion = configMap.ResourceVersion
	// kubectl files UTF-16 text under binaryData.
	maps.Copy(body.data, configMap.BinaryData)
	for key, text := range configMap.Data {
		body.data[key] = []byte(text)
	}
	return body, nil
}

func unlessNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// credentials reads a Secret that the chart source names in the given field.
func (r *Resolver) credentials(ctx context.Context, request Request, field string, ref v1.ObjectReference) (map[string][]byte, error) {
	secret := Object{Secret, cmp.Or(ref.Namespace, request.Namespace), ref.Name}
	body, err := r.read(ctx, request, secret)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", field, secret, err)
	}
	for _, key := range []string{"password", "bearerToken"} {
		redact.From(ctx).Add(string(body.data[key]))
	}
	return body.data, nil
}

func (r *Resolver) pullSecret(ctx context.Context, request Request) (map[string][]byte, error) {
	if ref := request.Spec.Chart.ChartPullSecret; ref != nil && ref.Name != "" {
		return r.credentials(ctx, request, "spec.chart.chartPullSecret", v1.ObjectReference{Name: ref.Name})
	}
	return nil, nil
}

// verificationKeys is nil if the chart is not to be verified.
func (r *Resolver) verificationKeys(ctx context.Context, request Request) ([]string, error) {
	verify := request.Spec.Chart.Verify
	if verify == nil {
		return nil, nil
	}
	const field = "spec.chart.verify.secretRef"
	data, err := r.credentials(ctx, request, field, v1.ObjectReference{Name: verify.SecretRef.Name})
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, name := range slices.Sorted(maps.Keys(data)) {
		keys = append(keys, string(textfile.Decode(data[name])))
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s: Secret %s holds no keys", field, verify.SecretRef.Name)
	}
	return keys, nil
}
