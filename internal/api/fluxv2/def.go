package fluxv2

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/model"
)

// RefOf returns the Ref of the HelmRelease with that namespace and name.
func RefOf(key types.NamespacedName) model.Ref {
	return model.Ref{API: model.FluxV2, Namespace: key.Namespace, Name: key.Name}
}

// DefOf returns what a HelmRelease asks for. The Def shares memory with the object, so
// neither may be changed afterwards.
func DefOf(hr *HelmRelease, settings Settings) *model.Def {
	def, problems := convert(hr, settings)
	if len(problems) > 0 {
		def.Invalid, def.PartlyRead = problems[0].failure(), hr.Unreadable != "" || len(hr.Unknown) > 0
	}
	return def
}

func convert(hr *HelmRelease, settings Settings) (*model.Def, []Problem) {
	spec := &hr.Spec
	chart, chartErr := chartSourceOf(hr, settings)
	def := &model.Def{
		Ref:             RefOf(hr.Key()),
		UID:             hr.UID,
		Generation:      hr.Generation,
		ResourceVersion: hr.ResourceVersion,
		Labels:          hr.Labels,
		Finalizers:      hr.Finalizers,
		HasFinalizer:    slices.Contains(hr.Finalizers, helmv2.HelmReleaseFinalizer),
		Deleting:        hr.DeletionTimestamp != nil,
		RequestedAt:     hr.Annotations[meta.ReconcileRequestAnnotation],
		ResetAt:         cmp.Or(openRequest(hr, helmv2.ResetRequestAnnotation, hr.Status.LastHandledResetAt), hr.Status.LastHandledResetAt),
		ForcedAt:        openRequest(hr, helmv2.ForceRequestAnnotation, hr.Status.LastHandledForceAt),
		ApprovedPlan:    strings.TrimSpace(hr.Annotations[ApproveAnnotation]),
		Interval:        spec.Interval.Duration,
		Suspend:         spec.Suspend,

		Release:         model.ReleaseID{Namespace: hr.GetStorageNamespace(), Name: shortened(hr.GetReleaseName())},
		TargetNamespace: hr.GetReleaseNamespace(),
		CreateNamespace: hr.GetInstall().CreateNamespace && spec.TargetNamespace != "",
		ServiceAccount:  spec.ServiceAccountName,
		DeletionPolicy:  model.DeletionUninstall,
		Conventions:     conventions,
		Reported:        reportedOf(hr, &hr.Status),

		Chart:            chart,
		ReuseValues:      hr.GetUpgrade().PreserveValues,
		ChartVersionOnly: true,
		Helm:             model.Helm4,
		MaxHistory:       max(hr.GetMaxHistory(), 0),
		KeepsSnapshots:   true,
		Remediation:      remediationsOf(hr, settings),
	}
	def.KubeConfig = kubeConfigOf(spec.KubeConfig)
	setInstalled(def, hr)
	// A release that the status does not name may be that of an earlier HelmRelease of this name.
	if spec.Suspend || (def.Deleting && def.Installed.IsZero()) {
		def.DeletionPolicy = model.DeletionOrphan
	}
	setValues(def, hr)
	setDependencies(def, hr, settings)
	setActionOptions(def, hr, settings)
	setRendering(def, hr, settings)
	helmreleases.SetRequests(def, hr.Annotations, hr.Status.LastHandledReconcileAt)
	annotationProblems := readAnnotations(def, hr.Annotations)
	return def, append(problemsOf(hr, def, chartErr), annotationProblems...)
}

// openRequest returns the value of the annotation that asks for a force or a reset, if that is
// still to be acted on. It counts only if it was set together with a request for a pass.
func openRequest(hr *HelmRelease, annotation, handled string) string {
	asked := hr.Annotations[annotation]
	// A pass that a gate has held leaves the request open.
	ready := apimeta.FindStatusCondition(hr.Status.Conditions, meta.ReadyCondition)
	isHeld := heldPlanOf(&hr.Status) != nil || (ready != nil && ready.Reason == model.ReasonSoaking)
	passed := asked == hr.Status.LastHandledReconcileAt && !isHeld
	if asked == handled || asked != hr.Annotations[meta.ReconcileRequestAnnotation] || passed {
		return ""
	}
	return asked
}

// shortened makes a name fit Helm's limit in the way that helm-controller does.
func shortened(name string) string {
	const limit, kept = 53, 40
	if len(name) <= limit {
		return name
	}
	return fmt.Sprintf("%s-%x", name[:kept], sha256.Sum256([]byte(name)))[:limit]
}

// setInstalled takes the release that the newest snapshot names.
func setInstalled(def *model.Def, hr *HelmRelease) {
	def.ReinstallsOtherChart = hr.GetUpgrade().GetChartNameChangeStrategy() == helmv2.ChartNameChangeStrategyReinstall
	history := def.Reported.History
	if len(history) == 0 || hr.Status.StorageNamespace == "" || history[0].Status == statusUninstalled {
		return
	}
	latest := history[0]
	def.Installed, def.InstalledNamespace = model.ReleaseID{Cluster: clusterOf(&hr.Status), Namespace: hr.Status.StorageNamespace, Name: latest.Name}, latest.Namespace
	if def.ReinstallsOtherChart {
		def.InstalledChart = latest.ChartName
	}
}

func setDependencies(def *model.Def, hr *HelmRelease, settings Settings) {
	for _, dependency := range hr.Spec.DependsOn {
		ref := RefOf(types.NamespacedName{Namespace: cmp.Or(dependency.Namespace, hr.Namespace), Name: dependency.Name})
		def.DependsOn = append(def.DependsOn, ref)
		if dependency.ReadyExpr == "" {
			continue
		}
		if def.ReadyExprs == nil {
			def.ReadyExprs = map[model.Ref]model.ReadyExpr{}
		}
		def.ReadyExprs[ref] = model.ReadyExpr{Expression: dependency.ReadyExpr, Additive: settings.AdditiveCELDependencyCheck}
	}
}

func remediationsOf(hr *HelmRelease, settings Settings) *model.Remediations {
	convert := func(spec helmv2.Remediation, retry helmv2.Retry) model.Remediation {
		remediation := model.Remediation{
			Retries: max(spec.GetRetries(), model.Unlimited), Undo: model.Rollback, UndoLastFailure: spec.MustRemediateLastFailure(),
			IgnoreTestFailures: spec.MustIgnoreTestFailures(hr.GetTest().IgnoreFailures),
		}
		if spec.GetStrategy() == helmv2.UninstallRemediationStrategy {
			remediation.Undo = model.Uninstall
		}
		if retry != nil {
			// Zero would mean remediation, which the spec has ruled out.
			remediation.RetryInterval = max(retry.GetRetryInterval(), time.Millisecond)
		}
		return remediation
	}
	install, upgrade := hr.GetInstall(), hr.GetUpgrade()
	return &model.Remediations{
		Install: convert(install.GetRemediation(), install.GetRetry(settings.DefaultToRetryOnFailure)),
		Upgrade: convert(upgrade.GetRemediation(), upgrade.GetRetry(settings.DefaultToRetryOnFailure)),
	}
}
