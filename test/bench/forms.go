package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// charts holds charts by the names of their sources: folders in git for Flux v1, and source objects for Flux 2.
type charts map[types.NamespacedName]rig.Files

// web is the source of most releases.
var web = types.NamespacedName{Namespace: namespace, Name: "web"}

// form is one way to write the benchmark's HelmReleases. None of them waits for its pods.
type form struct {
	name string
	api  schema.GroupVersion
	// spec returns the JSON of a spec whose chart comes from a source.
	spec func(release, source string) string
	// prepare does the slow part of publishing an edition of some charts, and offer makes it known
	// to the operator, if one runs. revision is what the status of a ready HelmRelease then shows.
	prepare func(edition int, each charts) (revision string, offer func() error, err error)
}

func versionOf(edition int) string { return fmt.Sprintf("1.%d.0", edition) }

func (s *site) fluxV1Form() *form {
	return &form{
		name: "Flux v1", api: v1.SchemeGroupVersion,
		spec: func(release, source string) string {
			spec, _ := json.Marshal(helmRelease(release, s.repo.URL, "charts/"+source).Spec) // It is plain data.
			return string(spec)
		},
		prepare: func(edition int, each charts) (string, func() error, error) {
			files := rig.Files{}
			for source, chart := range each {
				maps.Copy(files, chart.AtVersion(versionOf(edition)).Under("charts/"+source.Name))
			}
			commit, err := s.repo.Commit(files)
			return commit, func() error {
				if s.operator == nil {
					return nil
				}
				return s.operator.SyncGit()
			}, err
		},
	}
}

// fluxV2Form takes the kind of the sources, and the part of the spec that names one, with %q for its name.
func (s *site) fluxV2Form(name, kind, reference string) *form {
	const noWaits = `"install": {"disableWait": true}, "upgrade": {"disableWait": true}, "uninstall": {"disableWait": true}`
	return &form{
		name: name, api: helmv2.GroupVersion,
		spec: func(_, source string) string {
			return fmt.Sprintf(`{"interval": "1h", "values": %s, %s, %s}`, values, noWaits, fmt.Sprintf(reference, source))
		},
		prepare: func(edition int, each charts) (string, func() error, error) {
			return versionOf(edition), func() (err error) {
				for source, chart := range each {
					_, publishErr := s.sources.Publish(s.ctx, kind, source.Namespace, source.Name, chart.AtVersion(versionOf(edition)))
					err = errors.Join(err, publishErr)
				}
				return err
			}, nil
		},
	}
}

func (s *site) chartRefForm() *form {
	return s.fluxV2Form("Flux 2 with chartRef", "OCIRepository", `"chartRef": {"kind": "OCIRepository", "name": %q}`)
}

func (s *site) chartForm() *form {
	return s.fluxV2Form("Flux 2 with chart", "HelmRepository", `"chart": {"spec": {"chart": "web", "sourceRef": {"kind": "HelmRepository", "name": %q}}}`)
}

// publish is prepare and offer at once.
func (f *form) publish(edition int, each charts) (revision string, err error) {
	revision, offer, err := f.prepare(edition, each)
	if err != nil {
		return "", err
	}
	return revision, offer()
}

// helmReleases returns a request with the given verb for the HelmReleases of a namespace.
func (f *form) helmReleases(as *cluster.Clients, verb, namespace string) *rest.Request {
	client, err := as.Unstructured(f.api)
	if err != nil {
		// The other clients were made from the same configuration.
		panic(err)
	}
	return client.Verb(verb).Namespace(namespace).Resource("helmreleases")
}

// creation returns the request that creates a HelmRelease, in the namespace of its source.
func (f *form) creation(as *cluster.Clients, name string, source types.NamespacedName) *rest.Request {
	body := fmt.Sprintf(`{"apiVersion": %q, "kind": "HelmRelease", "metadata": {"name": %q}, "spec": %s}`, f.api, name, f.spec(name, source.Name))
	return f.helmReleases(as, "POST", source.Namespace).Body([]byte(body))
}
