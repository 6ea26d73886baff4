package fluxv2

import (
	"cmp"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
	"github.com/helmoperator/helm-operator/internal/model"
)

// The labels by which each object of a release names its HelmRelease.
const (
	originNameLabel      = manifest.OriginNameLabel
	originNamespaceLabel = manifest.OriginNamespaceLabel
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
		Apply: applyOf(installMethod, false, install.DisableOpenAPIValidation), AppliesCRDs: true, SpecPrefix: "install.",
		CRDs: model.CRDPolicy(cmp.Or(install.CRDs, helmv2.Create)), SkipSchemaValidation: install.DisableSchemaValidation, TakeOwnership: !install.DisableTakeOwnership,
	}
	def.Upgrade = model.ActionOptions{
		Timeout: upgrade.GetTimeout(timeout).Duration, Wait: !upgrade.DisableWait, WaitForJobs: !upgrade.DisableWaitForJobs, DisableHooks: upgrade.DisableHooks,
		Apply: applyOf(methodOf(upgrade.ServerSideApply), upgrade.Force, upgrade.DisableOpenAPIValidation), AppliesCRDs: true, SpecPrefix: "upgrade.",
		CRDs: model.CRDPolicy(cmp.Or(upgrade.CRDs, helmv2.Create)), SkipSchemaValidation: upgrade.DisableSchemaValidation, TakeOwnership: !upgrade.DisableTakeOwnership,
		CleanupOnFail: upgrade.CleanupOnFail,
	}
	def.Rollback.ActionOptions = model.ActionOptions{
		Timeout: rollback.GetTimeout(timeout).Duration, Wait: !rollback.DisableWait, WaitForJobs: !rollback.DisableWaitForJobs, DisableHooks: rollback.DisableHooks,
		Apply: applyOf(methodOf(rollback.ServerSideApply), rollback.Force, false), CleanupOnFail: rollback.CleanupOnFail,
	}
	def.Uninstall = model.UninstallOptions{
		ActionOptions: model.ActionOptions{
			Timeout: uninstall.GetTimeout(timeout).Duration, Wait: !uninstall.DisableWait, DisableHooks: uninstall.DisableHooks,
			Apply: applyOf(model.ServerSideApply, false, false),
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

// checkActions returns what would keep every install and upgrade from succeeding.
func checkActions(def *model.Def) error {
	if name := def.Ref.Name; len(name) > validation.LabelValueMaxLength {
		return fmt.Errorf("the HelmRelease's name has %d characters, and the label %s on each of its objects can hold %d: give it a shorter name, and keep the release with spec.releaseName",
			len(name), originNameLabel, validation.LabelValueMaxLength)
	}
	if _, err := wait.CompileHealthChecks(def.HealthChecks); err != nil {
		return reasonError{model.ReasonInvalidCELExpression, err}
	}
	return nil
}

// applyOf has every write made under helm-controller's name. That controller can then remove
// each field again, if the release is handed back to it.
func applyOf(method model.ApplyMethod, force, skipValidation bool) model.Apply {
	return model.Apply{
		Method: method, FieldManager: controllerName, UpdateManager: controllerName,
		Force: force, MethodOutranksForce: true, SkipValidation: skipValidation,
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
		Detect: spec.MustDetectChanges(), Repair: spec.Mode == helmv2.DriftDetectionEnabled, ExemptBy: helmv2.DriftDetectionMetadataKey,
		OverrideManagers: settings.OverrideManagers,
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
