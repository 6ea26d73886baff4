package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// The kinds of Object that hold data.
const (
	Secret    = "Secret"
	ConfigMap = "ConfigMap"
)

// Object names a Secret, a ConfigMap or a source object.
type Object struct{ Kind, Namespace, Name string }

func (o Object) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// ObjectOf returns the name of a source object.
func ObjectOf(object model.ChartObject) Object {
	return Object{object.Kind, object.Namespace, object.Name}
}

// absent marks an input that definitely does not exist. `optional` excuses no other error.
type absent struct{ error }

var errNotFound = absent{errors.New("not found")}

// objectBody is zero for an object that does not exist.
type objectBody struct {
	// uid is set for a Secret.
	uid             types.UID
	resourceVersion string
	data            map[string][]byte
	// binaryData is that of a ConfigMap. Its keys are in data too.
	binaryData map[string][]byte
}

// objectKey names an object as one account sees it.
type objectKey struct {
	Object
	account types.NamespacedName
}

// readerOf picks the account that reads an object. In the HelmRelease's own namespace that
// is the operator's: whoever can write a HelmRelease there can name any of the namespace's
// accounts anyway. Elsewhere it is the release's, but for the Secrets of a source object:
// the HelmRelease does not choose those, and source-controller would read them with its own rights.
func (r *Resolver) readerOf(request Request, object Object) (*cluster.Clients, error) {
	switch {
	case object.Namespace == request.Def.Ref.Namespace:
		return r.Accounts.Operator, nil
	case r.OwnNamespaceOnly:
		return nil, fmt.Errorf("the operator runs with --no-cross-namespace-refs: put it in namespace %s", request.Def.Ref.Namespace)
	case request.Def.Chart.Direct != nil, request.Files.IsOffline():
		return r.Accounts.Operator, nil
	}
	return r.Accounts.For(request.Def), nil
}

// read returns an object's data.
func (r *Resolver) read(ctx context.Context, request Request, object Object) (objectBody, error) {
	reader, err := r.readerOf(request, object)
	if err != nil {
		return objectBody{}, err
	}
	if request.Files != nil {
		return readForPlan(request, object, func() (objectBody, error) { return r.readLive(ctx, request, reader, object) })
	}
	return r.readLive(ctx, request, reader, object)
}

// readLive keeps only the bodies in use, and the watch on the metadata tells whether one is current.
func (r *Resolver) readLive(ctx context.Context, request Request, reader *cluster.Clients, object Object) (objectBody, error) {
	request.Reading(object)
	fetch := func(ctx context.Context, _ objectBody) (objectBody, error) { return get(ctx, reader, object) }
	key, now := objectKey{object, reader.Account}, r.Clock.Now()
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
	body.resourceVersion, body.binaryData = configMap.ResourceVersion, configMap.BinaryData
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

// credentials reads a Secret that the chart source names. With a nil ref it returns nil.
func (r *Resolver) credentials(ctx context.Context, request Request, ref *model.SecretRef) (map[string][]byte, error) {
	if ref == nil {
		return nil, nil
	}
	secret := Object{Secret, ref.Namespace, ref.Name}
	body, err := r.read(ctx, request, secret)
	if errors.Is(err, errUnknown) {
		// Many a source also answers without them.
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", ref.Field, secret, err)
	}
	for _, key := range []string{"password", "bearerToken"} {
		redact.From(ctx).Add(string(body.data[key]))
	}
	return body.data, nil
}

// verificationKeys is nil if the chart is not to be verified.
func (r *Resolver) verificationKeys(ctx context.Context, request Request) ([]string, error) {
	verify := request.Def.Chart.VerifySecret
	if verify == nil {
		return nil, nil
	}
	data, err := r.credentials(ctx, request, verify)
	if err != nil || data == nil {
		return nil, err
	}
	var keys []string
	for _, name := range slices.Sorted(maps.Keys(data)) {
		keys = append(keys, string(textfile.Decode(data[name])))
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s: Secret %s holds no keys", verify.Field, verify.Name)
	}
	return keys, nil
}
