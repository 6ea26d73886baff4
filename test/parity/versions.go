package parity

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/test/rig"
)

// Label is on every object of a generated chart.
const Label = watchedLabel

// Versions makes the versions of one generated chart for other tests than the comparison with Helm.
// Any number of releases can install them, each in a namespace of its own, and none fails by itself.
// So they have no CRD, no hook that fails, and no hook that can run only once.
type Versions struct{ generator chartGenerator }

// Object is one object of a version.
type Object struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
	// IsHook and IsKept tell the objects that a release may leave behind.
	IsHook, IsKept bool
}

// In returns the object as a release in that namespace has it. A few are in that name with "-other" after it.
func (o Object) In(namespace string) Object {
	o.Namespace, o.Name = strings.ReplaceAll(o.Namespace, placeholder, namespace), strings.ReplaceAll(o.Name, placeholder, namespace)
	return o
}

// NewVersions returns the versions that a seed decides.
func NewVersions(seed uint64) *Versions { return &Versions{newChartGenerator(seed)} }

// Next returns the files and the objects of the next version. Its one value is global.greeting.
func (v *Versions) Next() (files rig.Files, objects []Object) {
	g := &v.generator
	if len(g.chart.resources) == 0 {
		g.populate()
	} else {
		g.changeChart()
	}
	g.chart.resources = slices.DeleteFunc(g.chart.resources, func(r resource) bool { return r.failing || groups[r.kind] == gadgetGroup || r.kind == kindCRD })
	for i, r := range g.chart.resources {
		if len(r.hook.policies) > 0 && !slices.Contains(r.hook.policies, "before-hook-creation") {
			g.chart.resources[i].hook.policies = slices.Concat(r.hook.policies, []string{"before-hook-creation"})
		}
		objects = append(objects, Object{resourceOf(r.kind), r.namespace, r.name, r.isHook(), r.keep})
	}
	files = g.chart.files()
	for name, content := range files {
		files[name] = strings.ReplaceAll(content, placeholder, "{{ .Release.Namespace }}")
	}
	return files, objects
}

func resourceOf(kind string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: groups[kind], Version: "v1", Resource: strings.ToLower(kind) + "s"}
}

// Resources lists those that the objects of a version may be of.
func Resources() (resources []schema.GroupVersionResource) {
	for kind := range groups {
		if kind != kindCRD && kind != kindGadget {
			resources = append(resources, resourceOf(kind))
		}
	}
	return resources
}

// WidgetCRD is the CRD that a cluster needs for the generated charts.
func WidgetCRD() map[string]any {
	return tree{
		"apiVersion": apiVersionOf(kindCRD), "kind": kindCRD, "metadata": tree{"name": "widgets." + widgetGroup}, "spec": crdSpec(widgetGroup, kindWidget, 0),
	}
}
