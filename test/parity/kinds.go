package parity

import "k8s.io/apimachinery/pkg/runtime/schema"

const (
	// placeholder stands for a twin's name wherever it appears: in namespaces,
	// in the names of cluster-scoped objects, and in API groups. Charts are
	// written with it, and what is read back gets it again, so that the two
	// twins can be compared.
	placeholder    = "TWIN"
	otherNamespace = placeholder + "-other"
	releaseName    = "app"

	kindCRD   = "CustomResourceDefinition"
	kindClaim = "PersistentVolumeClaim"
	// The CRD of Widgets is installed once for all sequences. That of Gadgets
	// comes with the chart.
	kindWidget  = "Widget"
	kindGadget  = "Gadget"
	widgetGroup = "shared.example.com"
	gadgetGroup = placeholder + ".example.com"

	hookAnnotation = "helm.sh/hook"
	keepAnnotation = "helm.sh/resource-policy"
)

// groups holds the API group of each kind that a chart may have. All are served as v1.
var groups = map[string]string{
	"ConfigMap": "", "Secret": "", "Service": "", "ServiceAccount": "", "Pod": "", kindClaim: "",
	"Deployment": "apps", "StatefulSet": "apps", "Job": "batch", "ClusterRole": "rbac.authorization.k8s.io",
	kindCRD: "apiextensions.k8s.io", kindWidget: widgetGroup, kindGadget: gadgetGroup,
}

func clusterScoped(kind string) bool { return kind == kindCRD || kind == "ClusterRole" }

func isCustom(kind string) bool { return kind == kindWidget || kind == kindGadget }

func apiVersionOf(kind string) string {
	return schema.GroupVersion{Group: groups[kind], Version: "v1"}.String()
}

// objectID names an object in both twins.
type objectID struct{ kind, namespace, name string }

var gadgetCRD = objectID{kind: kindCRD, name: "gadgets." + gadgetGroup}

func (id objectID) String() string {
	if id.namespace == otherNamespace {
		return id.kind + " other/" + id.name
	}
	return id.kind + " " + id.name
}
