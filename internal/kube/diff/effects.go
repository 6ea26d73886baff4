package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Effects is what a reader of many diffs needs to know of one. It holds no secret.
type Effects struct {
	// Folded is the diff without the version labels and checksums that change, and FoldedFields their number.
	// If that is zero, the diff has none, and Folded is empty.
	Folded       string
	FoldedFields int
	// Fields has the path of each other field that changes, in order.
	Fields []string
	Images []Image
	// RestartsPods is set for a workload whose controller would replace its pods.
	RestartsPods bool
}

// Image is a change of one container's image. From or To is empty if the container is added or removed.
type Image struct{ From, To string }

// EffectsOf takes the two forms of an object that changes.
func EffectsOf(ctx context.Context, before, after *unstructured.Unstructured) Effects {
	effects := Effects{RestartsPods: RestartsPods(before, after)}
	unchanged := before.DeepCopy()
	effects.FoldedFields = foldInto(unchanged.Object, after.Object)
	if effects.FoldedFields > 0 {
		effects.Folded = Objects(ctx, unchanged, after)
	}
	old, next := map[string]string{}, map[string]string{}
	flatten(shown(ctx, unchanged), "", old)
	flatten(shown(ctx, after), "", next)
	all := maps.Clone(old)
	maps.Copy(all, next)
	secrets, isSecret := redact.From(ctx), manifest.IDOf(after).Kind == manifest.Secret
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if old[path] == next[path] {
			continue
		}
		effects.Fields = append(effects.Fields, secrets.Scrub(path))
		image := Image{secrets.Scrub(old[path]), secrets.Scrub(next[path])}
		if strings.HasSuffix(path, ".image") && strings.HasPrefix(path, ".spec.") && !isSecret && !slices.Contains(effects.Images, image) {
			effects.Images = append(effects.Images, image)
		}
	}
	return effects
}

// flatten collects the leaves of a tree by their paths. An item of a list goes by its name, if it has one.
func flatten(tree any, path string, leaves map[string]string) {
	switch node := tree.(type) {
	case map[string]any:
		for key, child := range node {
			flatten(child, path+"."+key, leaves)
		}
	case []any:
		for i, child := range node {
			name, _ := manifest.Field(child, "name").(string)
			flatten(child, path+"["+cmp.Or(name, strconv.Itoa(i))+"]", leaves)
		}
	default:
		leaves[path] = fmt.Sprint(node)
	}
}

// foldedKeys matches, among labels and among annotations, those that only repeat a change made elsewhere.
var foldedKeys = map[string]*regexp.Regexp{
	"labels":      regexp.MustCompile(`^(helm\.sh/chart|chart|app\.kubernetes\.io/version)$`),
	"annotations": regexp.MustCompile(`(?i)checksum`),
}

// foldInto gives before the values that after has for those keys, in all metadata down
// to that of a pod template, and returns how many differed. A selector is no metadata.
func foldInto(before, after map[string]any) (count int) {
	for field, pattern := range foldedKeys {
		old, _ := manifest.Field(before, "metadata", field).(map[string]any)
		next, _ := manifest.Field(after, "metadata", field).(map[string]any)
		for key, value := range next {
			if previous, had := old[key]; had && pattern.MatchString(key) && !reflect.DeepEqual(previous, value) {
				old[key] = value
				count++
			}
		}
	}
	for _, key := range []string{"spec", "template", "jobTemplate"} {
		old, _ := before[key].(map[string]any)
		next, _ := after[key].(map[string]any)
		if old != nil && next != nil {
			count += foldInto(old, next)
		}
	}
	return count
}

// RestartsPods goes by the pod template, so it also covers custom workloads that have one.
func RestartsPods(before, after *unstructured.Unstructured) bool {
	template := func(o *unstructured.Unstructured) any { return manifest.Field(o.Object, "spec", "template") }
	switch spec := after.Object["spec"]; {
	case manifest.Field(template(after), "spec", "containers") == nil, manifest.IDOf(after).Kind == manifest.Job:
		return false
	case manifest.Field(spec, "paused") == true, manifest.Field(spec, "updateStrategy", "type") == "OnDelete":
		return false
	}
	return !reflect.DeepEqual(manifest.WithoutNulls(template(before)), manifest.WithoutNulls(template(after)))
}
