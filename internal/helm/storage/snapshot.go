package storage

import (
	"cmp"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/opencontainers/go-digest"
	goyaml "go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/model"

	// These make the algorithms of helm-controller's --snapshot-digest-algo available, but for BLAKE3.
	_ "crypto/sha256"
	_ "crypto/sha512"
)

// The digests in this file are helm-controller's, to the byte. It upgrades a release whose
// snapshot has another digest than the one that it computes itself.

// digested is what a snapshot's digest covers. The order of the fields is part of the format.
type digested struct {
	Name          string          `json:"name"`
	Version       int             `json:"version"`
	Info          Info            `json:"info"`
	ChartMetadata *chart.Metadata `json:"chartMetadata"`
	Values        map[string]any  `json:"config"`
	Manifest      string          `json:"manifest"`
	Hooks         []*hooks.Hook   `json:"hooks"`
	Namespace     string          `json:"namespace"`
	OCIDigest     string          `json:"ociDigest,omitempty"`
}

// Snapshot describes a record, but for its tests and its action. ociDigest is that of the
// artifact which its chart came from, if any.
func (r *Release) Snapshot(ociDigest string) (model.Snapshot, error) {
	content, err := r.digestedJSON(ociDigest)
	if err != nil {
		return model.Snapshot{}, err
	}
	values, err := ValuesDigest(r.Values)
	metadata := r.Chart.Metadata
	return model.Snapshot{
		Digest: digest.FromBytes(content).String(), ValuesDigest: values, OCIDigest: ociDigest,
		Name: r.Name, Namespace: r.Namespace, Version: r.Version, Status: string(r.Info.Status),
		ChartName: metadata.Name, ChartVersion: metadata.Version, AppVersion: metadata.AppVersion,
		FirstDeployed: r.Info.FirstDeployed.Time, LastDeployed: r.Info.LastDeployed.Time, Deleted: r.Info.Deleted.Time,
	}, err
}

// Fits reports whether the record is still as it was when the snapshot was made. For a
// snapshot that has no digest, only its other fields can tell.
func (r *Release) Fits(s model.Snapshot) bool {
	metadata := r.Chart.Metadata
	if s.Name != r.Name || s.Namespace != r.Namespace || s.Version != r.Version || s.Status != string(r.Info.Status) ||
		s.ChartName != metadata.Name || s.ChartVersion != metadata.Version {
		return false
	}
	if s.Digest == "" {
		return s.LastDeployed.Unix() == r.Info.LastDeployed.Unix()
	}
	content, err := r.digestedJSON(s.OCIDigest)
	return err == nil && isDigestOf(s.Digest, content)
}

func (r *Release) digestedJSON(ociDigest string) ([]byte, error) {
	content := digested{
		Name: r.Name, Version: r.Version, Info: r.Info, ChartMetadata: r.Chart.Metadata, Manifest: r.Manifest, Namespace: r.Namespace, OCIDigest: ociDigest,
	}
	if len(r.Values) > 0 {
		content.Values = r.Values
	}
	for _, hook := range r.Hooks {
		if !hook.RunsOn(hooks.Test) {
			content.Hooks = append(content.Hooks, hook)
		}
	}
	// The digest is of the record as it is read back. Storing it rounds the largest integers,
	// and replaces bytes that are not UTF-8.
	manifest := content.Manifest
	isUnchanged := utf8.ValidString(manifest)
	if isUnchanged {
		// It is by far the largest part.
		content.Manifest = ""
	}
	var readBack digested
	stored, err := json.Marshal(content)
	if err == nil {
		err = json.Unmarshal(stored, &readBack)
	}
	if isUnchanged {
		readBack.Manifest = manifest
	}
	encoded, encodeErr := json.Marshal(readBack)
	return append(encoded, '\n'), cmp.Or(err, encodeErr)
}

// TestRuns returns how those of a record's tests went that the policy runs.
func (r *Release) TestRuns(policy model.TestPolicy) map[string]model.TestRun {
	runs := map[string]model.TestRun{}
	for _, hook := range r.Hooks {
		if last := hook.LastRun; hook.RunsOn(hooks.Test) && policy.Runs(hook.Name) {
			runs[hook.Name] = model.TestRun{Started: last.StartedAt.Time, Completed: last.CompletedAt.Time, Phase: string(last.Phase)}
		}
	}
	return runs
}

// ValuesDigest is a snapshot's configDigest.
func ValuesDigest(values map[string]any) (string, error) {
	encoded, err := sortedYAML(values)
	return digest.FromBytes(encoded).String(), err
}

// HasValuesDigest reports whether a configDigest, of any algorithm, is that of the values.
func HasValuesDigest(values map[string]any, configDigest string) bool {
	encoded, err := sortedYAML(values)
	return err == nil && isDigestOf(configDigest, encoded)
}

func isDigestOf(text string, content []byte) bool {
	parsed, err := digest.Parse(text)
	return err == nil && parsed.Algorithm().FromBytes(content) == parsed
}

// sortedYAML has the keys in the order of their bytes. The encoder's own order is another:
// it compares the digits in a key as numbers.
func sortedYAML(values map[string]any) ([]byte, error) {
	if len(values) == 0 {
		return nil, nil
	}
	tree := yaml.JSONObjectToYAMLObject(values)
	sortKeys(tree)
	return goyaml.Marshal(tree)
}

func sortKeys(node any) {
	switch parent := node.(type) {
	case goyaml.MapSlice:
		slices.SortFunc(parent, func(a, b goyaml.MapItem) int { return cmp.Compare(a.Key.(string), b.Key.(string)) })
		for _, item := range parent {
			sortKeys(item.Value)
		}
	case []any:
		for _, item := range parent {
			sortKeys(item)
		}
	}
}
