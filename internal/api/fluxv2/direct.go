package fluxv2

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// directFields are the fields of each kind that direct fetching implements, or that cannot change
// the chart. An object with any other field is refused, so also one of a later Flux.
var directFields = map[string]string{
	kindHelmChart:      "chart version sourceRef interval reconcileStrategy valuesFiles ignoreMissingValuesFiles suspend",
	kindHelmRepository: "url type provider secretRef certSecretRef passCredentials insecure interval timeout suspend accessFrom",
	kindGitRepository:  "url provider secretRef interval timeout suspend ignore sparseCheckout ref ref.commit ref.name ref.semver ref.tag ref.branch",
	kindOCIRepository:  "url provider secretRef certSecretRef insecure interval timeout suspend layerSelector ref ref.digest ref.semver ref.semverFilter ref.tag",
}

// chartLayers are the media types under which Helm pushes a chart.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// needsSourceController is the refusal of what direct fetching does not implement.
func needsSourceController(of string, what ...string) error {
	return &model.SourceError{Reason: model.ReasonInvalidSpec, Stalled: true, Err: fmt.Errorf(
		"%s has %s, which --flux-sources=direct does not implement: run source-controller, and use --flux-sources=artifact", of, strings.Join(what, " and "))}
}

func checkDirectTemplate(of string, template model.ChartTemplate) error {
	switch {
	case template.SourceKind != kindGitRepository && template.SourceKind != kindHelmRepository:
		return needsSourceController(of, "a "+template.SourceKind+" as its source")
	case template.VerifyProvider != "":
		return needsSourceController(of, "verify")
	case template.SourceKind == kindGitRepository && strings.HasSuffix(template.Chart, ".tgz"):
		return needsSourceController(of, "a packaged chart in git")
	}
	return nil
}

func checkDirect(object *sourceObject) error {
	implemented := strings.Fields(directFields[object.Kind])
	refused := slices.DeleteFunc(slices.Clone(object.fields), func(field string) bool {
		return slices.Contains(implemented, strings.TrimPrefix(field, "spec."))
	})
	if provider := object.spec.Provider; provider != "" && provider != "generic" {
		refused = append(refused, "spec.provider "+provider)
	}
	if layer := object.spec.LayerSelector.MediaType; layer != "" && !slices.Contains(chartLayers, layer) {
		refused = append(refused, "spec.layerSelector.mediaType "+layer)
	}
	if len(refused) > 0 {
		return needsSourceController(object.String(), refused...)
	}
	return nil
}

// directTemplate is for spec.chart.
//
// With valuesFiles, source-controller adds the HelmChart's generation to the version. If it has left
// that HelmChart behind, its generation is kept, and the switch makes no revision. Otherwise a
// hash stands in, so that another choice of files is still another version.
func (l *locator) directTemplate(ctx context.Context, wanted model.ChartObject) (model.ChartSource, error) {
	template := *wanted.Template
	source, err := l.directChart(ctx, "spec.chart", wanted.Namespace, template)
	if err != nil || len(template.Build.ValuesFiles) == 0 {
		return source, err
	}
	left, err := l.read(ctx, wanted)
	if err != nil && !errors.Is(err, errNotServed) {
		return model.ChartSource{}, err
	}
	if left != nil && slices.Equal(left.spec.ValuesFiles, template.Build.ValuesFiles) {
		source.Direct.ValuesSuffix = fmt.Sprint(left.Generation)
	} else {
		source.Direct.ValuesSuffix = valuesFilesHash(template)
	}
	return source, nil
}

func valuesFilesHash(template model.ChartTemplate) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", template.Build.ValuesFiles)))
}

// directHelmChart is for a spec.chartRef that names a HelmChart.
func (l *locator) directHelmChart(ctx context.Context, helmChart *sourceObject) (model.ChartSource, error) {
	if err := checkDirect(helmChart); err != nil {
		return model.ChartSource{}, err
	}
	source, err := l.directChart(ctx, helmChart.String(), helmChart.Namespace, helmChart.spec.template())
	if err != nil {
		return model.ChartSource{}, err
	}
	source.Direct.ValuesSuffix = fmt.Sprint(helmChart.Generation)
	source.Direct.Of += " for " + helmChart.String()
	source.Direct.Suspend = source.Direct.Suspend || helmChart.spec.Suspend
	l.noteRequests(source.Direct, helmChart)
	return source, nil
}

func (l *locator) directChart(ctx context.Context, of, namespace string, template model.ChartTemplate) (model.ChartSource, error) {
	if err := checkDirectTemplate(of, template); err != nil {
		return model.ChartSource{}, err
	}
	repository, err := l.require(ctx, model.ChartObject{Kind: template.SourceKind, Namespace: namespace, Name: template.SourceName})
	if err != nil {
		return model.ChartSource{}, err
	}
	source, err := directRepository(repository, template)
	if err == nil {
		l.noteRequests(source.Direct, repository)
	}
	return source, err
}

// noteRequests has the chart be no older than the object's last request for a reconciliation.
func (l *locator) noteRequests(direct *model.DirectFetch, object *sourceObject) {
	if at, found := l.requested.Load(object.key()); found && at.(time.Time).After(direct.RequestedAt) {
		direct.RequestedAt = at.(time.Time)
	}
}

// directRepository returns a chart in a GitRepository or a HelmRepository.
func directRepository(repository *sourceObject, template model.ChartTemplate) (model.ChartSource, error) {
	source, err := directSource(repository)
	if err != nil {
		return model.ChartSource{}, err
	}
	spec := &repository.spec
	source.Direct.Build = template.Build
	if repository.Kind == kindGitRepository {
		source.Git = &model.GitChart{URL: spec.URL, Path: template.Chart, Secret: source.PullSecret}
		source.Git.Ref, source.Git.Semver = gitRefOf(spec.Ref)
		source.PullSecret = nil
		return source, nil
	}
	source.Packaged = &model.PackagedChart{Repository: spec.URL, Name: template.Chart, Version: template.Version}
	// A chart in a repository has no revision but its version.
	source.Direct.Build.ByRevision = false
	if spec.Type == "oci" {
		// A registry has no index to look at, so source-controller ignores these fields of the HelmRepository.
		source.Direct.Interval, source.Direct.Suspend = template.Interval, false
	}
	return source, nil
}

// gitRefOf picks the strongest of the fields that are set.
func gitRefOf(ref sourceRef) (name, semver string) {
	switch {
	case ref.Commit != "" || ref.Name != "":
		return cmp.Or(ref.Commit, ref.Name), ""
	case ref.Semver != "":
		return "", ref.Semver
	case ref.Tag != "":
		return "refs/tags/" + ref.Tag, ""
	}
	return "refs/heads/" + cmp.Or(ref.Branch, "master"), ""
}

func directOCI(repository *sourceObject, settings Settings) (model.ChartSource, error) {
	source, err := directSource(repository)
	if err != nil {
		return model.ChartSource{}, err
	}
	source.OCI = &model.OCIChart{URL: repository.spec.URL, Tracking: trackingOf(settings)}
	switch ref := repository.spec.Ref; {
	case ref.Digest != "":
		source.OCI.Digest = ref.Digest
	case ref.Semver != "":
		source.OCI.Semver, source.OCI.SemverFilter = ref.Semver, ref.SemverFilter
	default:
		source.OCI.Tag = cmp.Or(ref.Tag, "latest")
	}
	return source, nil
}

// directSource has what the three kinds of repository share.
func directSource(repository *sourceObject) (model.ChartSource, error) {
	spec := &repository.spec
	secret := func(field string, ref localRef) *model.SecretRef {
		if ref.Name == "" {
			return nil
		}
		return &model.SecretRef{Namespace: repository.Namespace, Name: ref.Name, Field: field + " of " + repository.String()}
	}
	return model.ChartSource{
		PullSecret: secret("spec.secretRef", spec.SecretRef),
		// source-controller does not compare a chart with the digest in the index, and no field could turn that off.
		SkipDigestCheck: true,
		Direct: &model.DirectFetch{
			Of: repository.String(), Interval: cmp.Or(spec.Interval.Duration, time.Minute), Suspend: spec.Suspend,
			CertSecret: secret("spec.certSecretRef", spec.CertSecretRef), PlainHTTP: spec.Insecure, PassCredentials: spec.PassCredentials, Ignore: spec.Ignore,
		},
	}, checkDirect(repository)
}
