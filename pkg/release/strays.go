package release

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// removeStrays deletes, by their marks, the objects that a release has outside
// its own namespace. It is for a release whose records went with that
// namespace. CRDs and namespaces hold others' data, so they are only reported.
func (s *session) removeStrays() (warning string, err error) {
	apis, err := s.clients.Discovery.APIs(s.ctx, time.Time{})
	if err != nil {
		return "", err
	}
	defer s.reportKept()
	var left []string
	for _, kind := range apis.Kinds() {
		strays, err := s.straysOf(kind)
		if err != nil {
			return "", err
		}
		for _, stray := range strays {
			if kind := stray.id().kind; kind == crdKind || kind == namespaceKind {
				left = append(left, stray.id().String())
			} else if err := s.deleteOwned(stray); err != nil {
				return "", err
			}
		}
	}
	if len(left) == 0 {
		return "", nil
	}
	slices.Sort(left)
	return fmt.Sprintf("Helm's records of %s went with their namespace, so these were left in place: %s", s.release, strings.Join(left, ", ")), nil
}

func (s *session) straysOf(kind cluster.Resource) ([]*object, error) {
	items, err := s.listUncontrolled(kind, metav1.NamespaceAll, managedByHelm)
	var strays []*object
	for _, item := range items {
		ours := markedRelease(&item) == s.release && antecedentOf(&item) == s.hr.Ref.Key() && len(item.OwnerReferences) == 0
		if !ours || item.Namespace == s.release.Namespace {
			continue
		}
		stray := &object{&unstructured.Unstructured{}, kind}
		stray.SetGroupVersionKind(kind.GroupVersionKind)
		stray.SetNamespace(item.Namespace)
		stray.SetName(item.Name)
		strays = append(strays, stray)
	}
	return strays, err
}
