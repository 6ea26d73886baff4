package lint

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"regexp"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/kustomize"
)

// This file reads the objects besides HelmReleases that a plan depends on.

const sourceGroup = "source.toolkit.fluxcd.io"

// objectGroups has those kinds, each with what stands before the slash of its apiVersion.
var objectGroups = map[string]string{
	"ConfigMap": "v1", "Secret": "v1", "Namespace": "v1", "SealedSecret": "bitnami.com", "ExternalSecret": "external-secrets.io",
	model.KindHelmChart: sourceGroup, model.KindHelmRepository: sourceGroup, model.KindGitRepository: sourceGroup, "OCIRepository": sourceGroup, "Bucket": sourceGroup,
}

var mentionsObject = regexp.MustCompile(`(?m)(^|[{,]|^- )\s*"?kind"?:[\s\x{a0}]*["']?(ConfigMap|\w*Secret|Namespace|HelmChart|\w+Repository|Bucket)\b`)

func (s *Set) addObject(c *checker, d document) {
	var content map[string]any
	encoded, err := yaml.YAMLToJSON(encode(d.root))
	if cmp.Or(err, utiljson.Unmarshal(encoded, &content)) != nil {
		c.report(d.root, "this %s cannot be read: one of its keys is not text", textAt(d.root, "kind"))
		return
	}
	metadata := nodeAt(d.root, "metadata")
	name := model.ObjectName{Kind: textAt(d.root, "kind"), Namespace: cmp.Or(textAt(metadata, "namespace"), s.input.Namespace), Name: textAt(metadata, "name")}
	if name.Name == "" {
		c.report(d.root, "this %s has no metadata.name", name.Kind)
		return
	}
	// No label or annotation has a bearing on a release, and a file cannot set a status.
	content["metadata"] = map[string]any{"namespace": name.Namespace, "name": name.Name}
	delete(content, "status")
	object := model.FileObject{Content: content, Place: fmt.Sprintf("%s:%d", c.file, d.root.Line), Unknown: describeUnset(d.unset)}
	switch {
	case name.Kind == "Namespace":
		name.Namespace, object.Content = "", map[string]any{}
	case name.Kind == "SealedSecret":
		name.Kind, object.Hidden = "Secret", "is encrypted in the files"
	case name.Kind == "ExternalSecret":
		name.Kind, name.Name, object.Hidden = "Secret", cmp.Or(textAt(nodeAt(nodeAt(d.root, "spec"), "target"), "name"), name.Name), "is made by an ExternalSecret"
	case isEncrypted(content, encoded):
		object.Hidden = "is encrypted in the files"
	case name.Kind == "Secret" && content["data"] == nil && content["stringData"] == nil:
		// Another controller fills it in.
		object.Hidden = "has no data in the files"
	}
	if len(d.hidden) > 0 {
		s.commit.HiddenVariables[name] = d.hidden
	}
	objects := s.commit.Files.Objects
	if first, twice := objects[name]; !twice {
		objects[name] = object
	} else if !reflect.DeepEqual(first.Content, object.Content) {
		first.Rival, first.Rivals = object.Place, append(first.Rivals, object.Content)
		objects[name] = first
	}
}

// isEncrypted also finds an encrypted file that a secretGenerator has put into a Secret.
func isEncrypted(content map[string]any, encoded []byte) bool {
	data, _ := manifest.Field(content, "data").(map[string]any)
	for _, value := range data {
		text, _ := value.(string)
		if decoded, _ := base64.StdEncoding.DecodeString(text); bytes.Contains(decoded, []byte(kustomize.SOPSMark)) {
			return true
		}
	}
	return content["sops"] != nil || bytes.Contains(encoded, []byte(kustomize.SOPSMark))
}
