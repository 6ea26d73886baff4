package fluxv2

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The labels by which each object of a release names its HelmRelease.
const (
	originNameLabel      = "helm.toolkit.fluxcd.io/name"
	originNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

var propagations = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
}

// setActionOptions says how each action is done.
func setActionOptions(def *model.Def, hr *HelmRelease, settings Settings) {
	timeout, install, upgrade, rollback, uninstall := hr.GetTimeout(), hr.GetInstall(), hr.GetUpgrade(), hr.GetRollback(), hr.GetUninstall()
	installMethod := model.ClientSideApply
	if ptr.Deref(install.ServerSideApply, !settings.UseHelm3Defaults) {
		installMethod = model.ServerSideApply
	}
	def.Install = model.ActionOptions{
		Timeout: install.GetTimeout(timeout).Duration, Wait: !install.DisableWait, WaitForJobs: !install.DisableWaitForJobs, DisableHooks: install.DisableHooks,
		Apply: model.Apply{Method: installMethod, FieldManager: controllerName, SkipValidation: install.DisableOpenAPIValidation},
		CRDs:  model.CRDPolicy(cmp.Or(install.CRDs, helmv2.Create)), SkipSchemaValidation: install.DisableSchemaValidation, TakeOwnership: !install.DisableTakeOwnership,
	}
	def.Upgrade = model.ActionOptions{
		Timeout: upgrade.GetTimeout(timeout).Duration, Wait: !upgrade.DisableWait, WaitForJobs: !upgrade.DisableWaitForJobs, DisableHooks: upgrade.DisableHooks,
		Apply: model.Apply{Method: methodOf(upgrade.ServerSideApply), FieldManager: controllerName, Force: upgrade.Force, SkipValidation: upgrade.DisableOpenAPIValidation},
		CRDs:  model.CRDPolicy(cmp.Or(upgrade.CRDs, helmv2.Create)), SkipSchemaValidation: upgrade.DisableSchemaValidation, TakeOwnership: !upgrade.DisableTakeOwnership,
		CleanupOnFail: upgrade.CleanupOnFail,
	}
	def.Rollback.ActionOptions = model.ActionOptions{
		Timeout: rollback.GetTimeout(timeout).Duration, Wait: !rollback.DisableWait, WaitForJobs: !rollback.DisableWaitForJobs, DisableHooks: rollback.DisableHooks,
		Apply: model.Apply{Method: methodOf(rollback.ServerSideApply), FieldManager: controllerName, Force: rollback.Force}, CleanupOnFail: rollback.CleanupOnFail,
	}
	def.Uninstall = model.UninstallOptions{
		ActionOptions: model.ActionOptions{
			Timeout: uninstall.GetTimeout(timeout).Duration, Wait: !uninstall.DisableWait, DisableHooks: uninstall.DisableHooks,
			Apply: model.Apply{Method: model.ServerSideApply, FieldManager: controllerName},
		},
		KeepHistory: uninstall.KeepHistory, Propagation: propagations[uninstall.GetDeletionPropagation()],
	}
	def.Test = testPolicyOf(hr)
	def.Drift = driftDetectionOf(hr.GetDriftDetection(), settings)
	def.WaitStrategy = model.WaitKStatus
	if name := hr.GetWaitStrategy(); name == helmv2.WaitStrategyLegacy || (name == "" && settings.UseHelm3Defaults) {
		def.WaitStrategy = model.WaitLegacy
	}
	for _, check := range hr.Spec.HealthCheckExprs {
		def.HealthChecks = append(def.HealthChecks, model.HealthCheck{
			APIVersion: check.APIVersion, Kind: check.Kind, InProgress: check.InProgress, Failed: check.Failed, Current: check.Current,
		})
	}
}

func methodOf(mode helmv2.ServerSideApplyMode) model.ApplyMethod {
	switch mode {
	case helmv2.ServerSideApplyEnabled:
		return model.ServerSideApply
	case helmv2.ServerSideApplyDisabled:
		return model.ClientSideApply
	}
	return model.ApplyAsBefore
}

func testPolicyOf(hr *HelmRelease) model.TestPolicy {
	spec := hr.GetTest()
	policy := model.TestPolicy{Enable: spec.Enable, IgnoreFailures: spec.IgnoreFailures, Timeout: spec.GetTimeout(hr.GetTimeout()).Duration}
	for _, filter := range spec.GetFilters() {
		if filter.Exclude {
			policy.Except = append(policy.Except, filter.Name)
		} else {
			policy.Only = append(policy.Only, filter.Name)
		}
	}
	return policy
}

func driftDetectionOf(spec helmv2.DriftDetection, settings Settings) model.DriftDetection {
	detection := model.DriftDetection{
		Detect: spec.MustDetectChanges(), Repair: spec.Mode == helmv2.DriftDetectionEnabled, OverrideManagers: settings.OverrideManagers,
	}
	for _, rule := range spec.Ignore {
		detection.Ignore = append(detection.Ignore, model.IgnoreRule{Paths: rule.Paths, Target: selectorOf(rule.Target)})
	}
	return detection
}

// setRendering says what is done to the chart's output.
func setRendering(def *model.Def, hr *HelmRelease, settings Settings) {
	def.Rendering = model.Rendering{
		Hooks: model.HookPostRendering(hr.Spec.PostRenderStrategy), AllowDNSLookups: settings.AllowDNSLookups,
		OriginLabels: map[string]string{originNameLabel: hr.Name, originNamespaceLabel: hr.Namespace},
	}
	if def.Rendering.Hooks == model.HooksAsHelm && settings.UseHelm3Defaults {
		def.Rendering.Hooks = model.HooksLeftOut
	}
	if common := hr.Spec.CommonMetadata; common != nil {
		def.Rendering.CommonLabels, def.Rendering.CommonAnnotations = common.Labels, common.Annotations
	}
	for _, renderer := range hr.Spec.PostRenderers {
		if renderer.Kustomize != nil {
			def.PostRenderers = append(def.PostRenderers, model.PostRenderer{Kustomize: kustomizeOf(renderer.Kustomize)})
		}
	}
}

func kustomizeOf(spec *helmv2.Kustomize) *model.Kustomize {
	converted := &model.Kustomize{}
	for _, patch := range spec.Patches {
		converted.Patches = append(converted.Patches, model.Patch{Patch: patch.Patch, Target: selectorOf(patch.Target)})
	}
	for _, image := range spec.Images {
		converted.Images = append(converted.Images, model.Image(image))
	}
	return converted
}

func selectorOf(s *kustomize.Selector) *model.Selector {
	if s == nil {
		return nil
	}
	return &model.Selector{
		Group: s.Group, Version: s.Version, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name,
		LabelSelector: s.LabelSelector, AnnotationSelector: s.AnnotationSelector,
	}
}
