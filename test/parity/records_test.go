package parity

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const recordSelector = "owner=helm,name=" + releaseName

// record is one revision, as Helm stores it in a Secret.
type record struct {
	*helmrelease.Release
	// added holds the fields that only Helm 4 writes.
	added struct {
		ApplyMethod string `json:"apply_method"`
		Info        struct {
			RollbackRevision int `json:"rollback_revision"`
		} `json:"info"`
	}
	// text is the release as JSON, with the placeholder for the twin's name.
	text            string
	resourceVersion string
	// manifest and hooks hold the objects that it states.
	manifest, hooks map[objectID]*object
}

// records are in the order of their revisions.
type records []*record

func (t *twin) readRecords() (records, error) {
	secrets, err := t.cluster.Core.CoreV1().Secrets(t.name).List(t.ctx, metav1.ListOptions{LabelSelector: recordSelector})
	if err != nil {
		return nil, err
	}
	var all records
	for _, secret := range secrets.Items {
		known := slices.IndexFunc(t.state.records, func(r *record) bool { return r.resourceVersion == secret.ResourceVersion })
		if known >= 0 {
			all = append(all, t.state.records[known])
			continue
		}
		text, err := unpack(secret.Data["release"])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", secret.Name, err)
		}
		r, err := parseRecord(t.neutral(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", secret.Name, err)
		}
		// Helm finds a revision by these labels.
		if secret.Labels["status"] != r.Info.Status.String() || secret.Labels["version"] != fmt.Sprint(r.Version) {
			return nil, fmt.Errorf("%s holds revision %d, %s, under the labels %v", secret.Name, r.Version, r.Info.Status, secret.Labels)
		}
		r.resourceVersion = secret.ResourceVersion
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b *record) int { return cmp.Compare(a.Version, b.Version) })
	return all, nil
}

func unpack(stored []byte) (string, error) {
	unzipper, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(unzipper)
	return string(text), err
}

func pack(text string) ([]byte, error) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := io.WriteString(zipper, text)
	err = errors.Join(err, zipper.Close())
	return []byte(encode(zipped.String())), err
}

func parseRecord(text string) (*record, error) {
	r := &record{text: text, manifest: map[objectID]*object{}, hooks: map[objectID]*object{}}
	if err := errors.Join(json.Unmarshal([]byte(text), &r.Release), json.Unmarshal([]byte(text), &r.added)); err != nil {
		return nil, err
	}
	for _, document := range releaseutil.SplitManifests(r.Manifest) {
		if err := parseInto(r.manifest, document); err != nil {
			return nil, err
		}
	}
	for _, h := range r.Hooks {
		if err := parseInto(r.hooks, h.Manifest); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func parseInto(objects map[objectID]*object, document string) error {
	var u unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(document), &u.Object); err != nil {
		return err
	}
	id := objectID{u.GetKind(), u.GetNamespace(), u.GetName()}
	if id.namespace == "" && !clusterScoped(id.kind) {
		id.namespace = placeholder
	}
	objects[id] = newObject(u.Object)
	return nil
}

// fields returns what is compared of a record. The description of a failure is
// left out: it quotes an error, which each program words in its own way.
func (r *record) fields() map[string]string {
	if r == nil {
		return nil
	}
	fields := map[string]string{
		"status": r.Info.Status.String(), "manifest": r.comparable(r.Manifest), "notes": r.Info.Notes, "values": toJSON(r.Config),
		"chart": toJSON(r.Chart.Metadata), "chart's values": toJSON(r.Chart.Values),
		"apply method": r.added.ApplyMethod, "rollback revision": fmt.Sprint(r.added.Info.RollbackRevision),
	}
	if r.Info.Status == helmrelease.StatusDeployed {
		fields["description"] = r.Info.Description
	}
	for _, h := range r.Hooks {
		fields["hooks"] += toJSON([]any{h.Path, h.Kind, h.Name, h.Events, h.Weight, r.comparable(h.Manifest)}) + "\n"
		fields["hook results"] += fmt.Sprintf("%s %s: %s; ", h.Kind, h.Name, cmp.Or(h.LastRun.Phase, "not run"))
	}
	return fields
}

var endOfDocument = regexp.MustCompile(`\s*(\n---\n|$)`)

// comparable drops the white space at the end of each document that Helm 4 has rendered. Its
// minor versions differ in that, and the CLI is of another than the operator's library.
func (r *record) comparable(documents string) string {
	if r.added.ApplyMethod == "" {
		return documents
	}
	return endOfDocument.ReplaceAllString(documents, "$1")
}

func (r *record) isServerSide() bool { return r != nil && r.added.ApplyMethod == "ssa" }

func (r *record) is(status helmrelease.Status) bool { return r != nil && r.Info.Status == status }

// stated returns the object as the record's manifest has it, or nil.
func (r *record) stated(id objectID) *object {
	if r == nil {
		return nil
	}
	return r.manifest[id]
}

// hook returns the object as the record's hooks have it, or nil.
func (r *record) hook(id objectID) *object {
	if r == nil {
		return nil
	}
	return r.hooks[id]
}

func (all records) find(version int) *record {
	for _, r := range all {
		if r.Version == version {
			return r
		}
	}
	return nil
}

func (all records) latest() *record {
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1]
}

// from returns first and the revisions after it. If first is not among them, it returns all.
func (all records) from(first *record) records {
	return all[max(0, slices.Index(all, first)):]
}

// deployed returns the newest revision with that status, or nil.
func (all records) deployed() *record {
	for _, r := range slices.Backward(all) {
		if r.is(helmrelease.StatusDeployed) {
			return r
		}
	}
	return nil
}
