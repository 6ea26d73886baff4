package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// recordSelector leaves out a remote cluster's other Secrets, which no pass reads.
const recordSelector = "owner=helm"

// NewWatches prepares the watches on Helm's records and on CRDs. They cover the records of
// all namespaces if the account may watch those, or else those of the given one, or else none.
// With "" they cover none. Leases is nil, and ConfigMaps stays empty.
func (r *Remote) NewWatches(ctx context.Context, namespace string) (*Watches, error) {
	clients := r.Accounts.Operator
	scope := WatchScope{Never: true}
	for _, candidate := range []string{metav1.NamespaceAll, namespace} {
		if namespace == "" || !scope.Never {
			break
		}
		allowed, err := clients.mayWatchRecords(ctx, candidate)
		if err != nil {
			return nil, ReadError(err, "watching Helm's records in the cluster at %s", r.host)
		}
		scope = WatchScope{Namespace: candidate, Never: !allowed}
	}
	w, err := NewWatches(clients, scope)
	if err != nil {
		return nil, err
	}
	w.Secrets = NewWatch("Helm's records at "+r.host, &Metadata{}, w.streams.Metadata.Resource(Secrets).Namespace(scope.Namespace), recordSelector, Trim)
	w.Leases, w.required = nil, nil
	if !scope.Never {
		w.required = []Required{w.Secrets}
	}
	return w, nil
}

func (c *Clients) mayWatchRecords(ctx context.Context, namespace string) (bool, error) {
	records := c.Metadata.Resource(Secrets).Namespace(namespace)
	list, err := records.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return false, unlessForbidden(err)
	}
	watch, err := records.Watch(ctx, metav1.ListOptions{LabelSelector: recordSelector, ResourceVersion: list.ResourceVersion})
	if err != nil {
		return false, unlessForbidden(err)
	}
	watch.Stop()
	return true, nil
}

func unlessForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
