package manifest

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The kinds that the operator treats in a way of their own.
var (
	CRD         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Secret      = schema.GroupKind{Kind: "Secret"}
	Namespace   = schema.GroupKind{Kind: "Namespace"}
	Pod         = schema.GroupKind{Kind: "Pod"}
	Service     = schema.GroupKind{Kind: "Service"}
	Claim       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Volume      = schema.GroupKind{Kind: "PersistentVolume"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	ClusterRole = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
)

var (
	// StorageKinds are the kinds whose deletion destroys stored data.
	StorageKinds = sets.New(Claim, Volume, Namespace)
	// DataKinds adds the StatefulSet, whose claims may be deleted along with it.
	DataKinds = StorageKinds.Clone().Insert(StatefulSet)
	// WebhookKinds are the configurations of admission webhooks.
	WebhookKinds = sets.New(
		schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
		schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
	)
)
