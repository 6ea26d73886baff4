package cluster

import (
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"
)

// Trim reduces metadata to what the operator reads. Other annotations must not
// stay in memory: kubectl's holds a copy of a Secret's body. A record of Helm's
// gets WrittenAt as its creation time, in place of the managed fields. Trimming
// twice changes nothing more.
func Trim(object *Metadata) {
	kept := metav1.ObjectMeta{
		Name: object.Name, Namespace: object.Namespace, UID: object.UID,
		ResourceVersion: object.ResourceVersion, DeletionTimestamp: object.DeletionTimestamp,
	}
	if object.Labels["owner"] == "helm" || object.Labels["OWNER"] == "TILLER" {
		kept.Labels, kept.CreationTimestamp = recordLabels(object.Labels), metav1.NewTime(WrittenAt(&object.ObjectMeta))
	}
	for key, value := range object.Annotations {
		if isOurs(key) || strings.HasPrefix(key, "meta.helm.sh/") {
			metav1.SetMetaDataAnnotation(&kept, key, value)
		}
	}
	object.TypeMeta, object.ObjectMeta = metav1.TypeMeta{}, kept
}

// isOurs reports whether a label or annotation is one that the operator writes.
func isOurs(key string) bool { return strings.HasPrefix(key, "helm.fluxcd.io/") }

// recordKeys are the labels of Helm's and Tiller's that the operator reads.
var recordKeys = sets.New("owner", "name", "version", "status", "OWNER", "NAME", "STATUS")

// commonWords interns the keys and values of labels. The ten or so records of a release
// repeat nearly all of them.
var commonWords = lru.New(512)

func recordLabels(all map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range all {
		if recordKeys.Has(key) || isOurs(key) {
			kept[shared(key)] = shared(value)
		}
	}
	return kept
}

func shared(word string) string {
	if known, ok := commonWords.Get(word); ok {
		return known.(string)
	}
	commonWords.Add(word, word)
	return word
}

// commonLabels interns the label maps of Leases. There are two claims for each release, and only a few such maps among them.
var commonLabels = lru.New(16)

// shareLeaseMetadata has a watched Lease share with others what is equal.
func shareLeaseMetadata(lease *coordinationv1.Lease) {
	key := labels.Set(lease.Labels).String()
	if known, ok := commonLabels.Get(key); ok {
		lease.Labels = known.(map[string]string)
	} else {
		commonLabels.Add(key, lease.Labels)
	}
	annotations := make(map[string]string, len(lease.Annotations))
	for name, value := range lease.Annotations {
		annotations[shared(name)] = value
	}
	lease.Annotations = annotations
}

// WrittenAt is when an object last changed, by the API server's clock, to the
// second. Helm's own modifiedAt label is no guide: Helm copies it forward.
func WrittenAt(object *metav1.ObjectMeta) time.Time {
	latest := object.CreationTimestamp.Time
	for _, entry := range object.ManagedFields {
		if entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.Time
		}
	}
	return latest
}
