package parity

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/test/rig"
)

const (
	chartName = "generated"
	// watchedLabel is on every object, and sends its writes to the admission webhook.
	watchedLabel = "example.com/watched"
	// refusedAnnotation makes that webhook refuse to create or update the object.
	refusedAnnotation = "example.com/refused"
	// greeting is the value that every install and upgrade changes.
	greeting = "{{ .Values.global.greeting }}"
)

// chart is the model from which a chart's files are made.
type chart struct {
	version   int
	resources []resource
}

// resource is one object of a chart. Its slices are shared between the versions
// of a chart, so a change replaces them and never writes into them.
type resource struct {
	objectID
	// file is under templates/, or under crds/ if shipped is set.
	file              string
	subchart, shipped bool
	keep              bool
	hook              hook

	// entries become a ConfigMap's or Secret's keys, a container's env, a custom
	// resource's settings, or else annotations.
	entries []entry
	// ports and volumes are for the kinds that have such lists.
	ports   []port
	volumes []string
	// stringData makes a Secret use that field, and v2 a custom resource that version.
	stringData, v2 bool

	// These make an attempt fail: by admission, by a change to an immutable
	// field, and by a container that exits with 1.
	refused, immutableChanged, failing bool
}

type entry struct{ key, value string }

type port struct {
	number   int
	protocol string
}

// hook is zero for an ordinary object.
type hook struct {
	events, policies []string
	weight           int
	// marked gives it the annotations and the label by which Helm knows a release's objects.
	marked bool
}

func (r resource) isHook() bool { return len(r.hook.events) > 0 }

func (c chart) clone() chart { return chart{c.version, slices.Clone(c.resources)} }

func (c chart) index(id objectID) int {
	return slices.IndexFunc(c.resources, func(r resource) bool { return r.objectID == id })
}

func (c chart) files() rig.Files {
	files := rig.Files{
		"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: %s, version: %s, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}\n",
			chartName, c.semver()),
		"values.yaml":           "{global: {greeting: default}, sub: {enabled: true}}\n",
		"templates/NOTES.txt":   "Revision {{ .Release.Revision }} says " + greeting + ".\n",
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}\n",
	}
	for _, r := range c.resources {
		text, _ := yaml.Marshal(r.document()) // It is plain data.
		files[r.path()] += "---\n" + string(text)
	}
	return files
}

func (c chart) semver() string { return fmt.Sprintf("%d.0.0", c.version) }

// archive packs the chart for the twin of that name.
func (c chart) archive(twin string) ([]byte, error) {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // The level is valid.
	archive, files := tar.NewWriter(zipper), c.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := strings.ReplaceAll(files[name], placeholder, twin)
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(chartName, name), Mode: 0o644, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write([]byte(content)); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}

func (r resource) path() string {
	name := "templates/" + r.file + ".yaml"
	if r.shipped {
		name = "crds/" + r.file + ".yaml"
	}
	if r.subchart {
		return "charts/sub/" + name
	}
	return name
}

func (r resource) document() tree {
	labels, annotations := tree{watchedLabel: "true"}, tree{}
	metadata := tree{"name": r.name, "labels": labels}
	document := tree{"apiVersion": apiVersionOf(r.kind), "kind": r.kind, "metadata": metadata}
	if r.v2 && isCustom(r.kind) {
		document["apiVersion"] = groups[r.kind] + "/v2"
	}
	if r.namespace == otherNamespace {
		metadata["namespace"] = "{{ .Release.Namespace }}-other"
	}
	if r.keep {
		annotations[keepAnnotation] = "keep"
	}
	if r.refused {
		annotations[refusedAnnotation] = "true"
	}
	r.hook.annotate(labels, annotations)
	maps.Copy(document, r.body(annotations))
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	return document
}

func (h hook) annotate(labels, annotations tree) {
	if len(h.events) == 0 {
		return
	}
	annotations[hookAnnotation] = strings.Join(h.events, ",")
	if h.weight != 0 {
		annotations["helm.sh/hook-weight"] = fmt.Sprint(h.weight)
	}
	if len(h.policies) > 0 {
		annotations["helm.sh/hook-delete-policy"] = strings.Join(h.policies, ",")
	}
	if h.marked {
		labels["app.kubernetes.io/managed-by"] = "{{ .Release.Service }}"
		annotations["meta.helm.sh/release-name"] = "{{ .Release.Name }}"
		annotations["meta.helm.sh/release-namespace"] = "{{ .Release.Namespace }}"
	}
}

// body returns the fields beside the metadata. A kind that has no place for the
// entries gets them as annotations.
func (r resource) body(annotations tree) tree {
	entries := tree{}
	for _, e := range r.entries {
		entries[e.key] = e.value
	}
	switch r.kind {
	case "ConfigMap":
		return tree{"data": entries}
	case "Secret":
		return r.secret(entries)
	case "Deployment", "StatefulSet":
		return r.workload()
	case "Job":
		return tree{"spec": tree{"template": tree{"spec": r.podSpec("Never")}}}
	case "Pod":
		return tree{"spec": r.podSpec("Never")}
	case kindWidget, kindGadget:
		return tree{"spec": tree{"size": 1, "caBundle": "", "settings": entries, "volumes": r.volumeList()}}
	case kindCRD:
		return tree{"spec": crdSpec(gadgetGroup, kindGadget, len(r.entries))}
	}
	maps.Copy(annotations, entries)
	switch r.kind {
	case "Service":
		return tree{"spec": tree{"selector": tree{"app": r.name}, "ports": r.portList("port")}}
	case kindClaim:
		return tree{"spec": tree{
			"accessModes": []any{"ReadWriteOnce"}, "storageClassName": r.immutable("standard"), "resources": tree{"requests": tree{"storage": "1Gi"}},
		}}
	case "ClusterRole":
		return tree{"rules": []any{tree{"apiGroups": []any{widgetGroup}, "resources": []any{"widgets"}, "verbs": []any{"get"}}}}
	}
	return nil
}

func (r resource) immutable(value string) string {
	if r.immutableChanged {
		return value + "-changed"
	}
	return value
}

func (r resource) secret(entries tree) tree {
	if r.stringData {
		return tree{"stringData": entries}
	}
	for key, value := range entries {
		if value == greeting {
			entries[key] = "{{ b64enc .Values.global.greeting }}"
		} else {
			entries[key] = encode(value.(string))
		}
	}
	return tree{"data": entries}
}

func (r resource) workload() tree {
	labels := tree{"app": r.immutable(r.name)}
	return tree{"spec": tree{
		"replicas": 1, "selector": tree{"matchLabels": labels},
		"template": tree{"metadata": tree{"labels": labels}, "spec": r.podSpec("Always")},
	}}
}

func (r resource) podSpec(restartPolicy string) tree {
	var env, mounts []any
	for _, e := range r.entries {
		env = append(env, tree{"name": e.key, "value": e.value})
	}
	for _, name := range r.volumes {
		mounts = append(mounts, tree{"name": name, "mountPath": "/" + name})
	}
	container := tree{"name": "main", "image": "fine", "env": env, "ports": r.portList("containerPort")}
	spec := tree{"restartPolicy": restartPolicy, "containers": []any{container}}
	if len(mounts) > 0 {
		container["volumeMounts"], spec["volumes"] = mounts, r.volumeList()
	}
	if r.failing {
		container["image"] = rig.ImageFailing
	}
	return spec
}

func (r resource) portList(numberField string) (list []any) {
	for _, p := range r.ports {
		list = append(list, tree{numberField: p.number, "protocol": p.protocol, "name": strings.ToLower(fmt.Sprint(p.protocol, p.number))})
	}
	return list
}

func (r resource) volumeList() []any {
	list := []any{}
	for _, name := range r.volumes {
		list = append(list, tree{"name": name, "emptyDir": tree{}})
	}
	return list
}

// crdSpec defines a kind that takes any content, in two versions. The edition
// shows in the schema.
func crdSpec(group, kind string, edition int) tree {
	version := func(name string, storage bool) tree {
		return tree{"name": name, "served": true, "storage": storage, "schema": tree{"openAPIV3Schema": tree{
			"type": "object", "description": fmt.Sprint("edition ", edition), "x-kubernetes-preserve-unknown-fields": true,
		}}}
	}
	return tree{
		"group": group, "scope": "Namespaced", "names": tree{"kind": kind, "plural": strings.ToLower(kind) + "s"},
		"versions": []any{version("v1", true), version("v2", false)},
	}
}

func (r resource) String() string {
	text := fmt.Sprintf("%s in %s", r.objectID, r.path())
	if r.keep {
		text += ", keep"
	}
	if r.isHook() {
		text += fmt.Sprintf(", hook %v weight %d policies %v", r.hook.events, r.hook.weight, r.hook.policies)
	}
	if r.hook.marked {
		text += " with Helm's marks"
	}
	return text
}

// tree is a JSON object.
type tree = map[string]any

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
