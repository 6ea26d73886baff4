package parity

import (
	"k8s.io/apimachinery/pkg/types"
)

// edit is a write by someone other than the release: a person, or a controller.
// It creates the object, patches it, or else deletes it.
type edit struct {
	id        objectID
	create    tree
	patch     tree
	patchType types.PatchType
}

// foreignObject belongs to no release.
func foreignObject(id objectID) edit {
	return edit{id: id, create: tree{
		"apiVersion": apiVersionOf(id.kind), "kind": id.kind, "data": tree{"made": "outside"},
		"metadata": tree{"name": id.name, "labels": tree{watchedLabel: "true"}},
	}}
}

func (g *generator) editFromOutside() {
	s := step{action: outsideEdit}
	for range 1 + g.IntN(3) {
		if r := g.choose(g.chart, isOrdinary); r != nil {
			s.edits = append(s.edits, g.editOf(*r))
		}
	}
	if g.chart.index(gadgetCRD) >= 0 {
		id := objectID{kindGadget, placeholder, g.unique("n")}
		g.note("create %s", id)
		s.edits = append(s.edits, foreignObject(id))
	}
	g.add(s)
}

func (g *generator) editOf(r resource) edit {
	e := edit{id: r.objectID, patchType: types.StrategicMergePatchType}
	if isCustom(r.kind) {
		e.patchType = types.MergePatchType
	}
	switch roll := g.IntN(100); {
	case roll < 12:
		g.note("delete %s", e.id)
		return e
	case roll < 20:
		e.patch = tree{"metadata": tree{"annotations": tree{keepAnnotation: pick[any](g, "keep", "keep", nil)}}}
	case roll < 30:
		e.patch = tree{"metadata": tree{"labels": tree{"outside": "yes"}}}
	default:
		e.patch = g.contentPatch(r)
	}
	g.note("patch %s with %s", e.id, toJSON(e.patch))
	return e
}

// contentPatch changes something that the chart sets, or adds something beside it.
func (g *generator) contentPatch(r resource) tree {
	key, value := pick(g, r.entries[0].key, "OUTSIDE"), g.unique("outside")
	switch r.kind {
	case "ConfigMap":
		return tree{"data": tree{key: value}}
	case "Secret":
		return tree{"data": tree{key: encode(value)}}
	case "Service":
		return tree{"spec": tree{"ports": []any{tree{"name": "outside", "port": 9000, "protocol": "TCP"}}}}
	case kindClaim:
		// This is how a controller binds a claim.
		return tree{"spec": tree{"volumeName": "volume"}}
	case "Deployment", "StatefulSet":
		containers := func(container tree) tree { return tree{"template": tree{"spec": tree{"containers": []any{container}}}} }
		return tree{"spec": pick(g,
			tree{"replicas": 3},
			containers(tree{"name": "main", "env": []any{tree{"name": key, "value": value}}}),
			containers(tree{"name": "sidecar", "image": "fine"}),
		)}
	case kindWidget, kindGadget:
		return tree{"spec": pick(g, tree{"size": 3}, tree{"caBundle": value}, tree{"settings": tree{key: value}})}
	}
	return tree{"metadata": tree{"annotations": tree{key: value}}}
}
