package fluxv1

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const (
	// retriesInPlace bounds the retries of an upgrade or test that is not rolled back.
	retriesInPlace = 10
	// helmFieldManager is the name under which the Helm CLI applies. Sharing it lets a
	// person run `helm upgrade` or `helm rollback` without a conflict over every field.
	helmFieldManager = "helm"
)

// RefOf returns the Ref of the HelmRelease with that namespace and name.
func RefOf(key types.NamespacedName) model.Ref {
	return model.Ref{API: model.FluxV1, Namespace: key.Namespace, Name: key.Name}
}

// Decode returns the Def of a HelmRelease that is about to be created in a namespace.
func Decode(object []byte, namespace string) (*model.Def, error) {
	var hr v1.HelmRelease
	if err := json.Unmarshal(object, &hr); err != nil {
		return nil, err
	}
	hr.Namespace = namespace
	return DefOf(&hr), nil
}

// DefOf returns what a HelmRelease asks for. The Def shares memory with the object, so
// neither may be changed afterwards.
func DefOf(hr *v1.HelmRelease) *model.Def {
	def, problems := convert(hr)
	if len(problems) > 0 {
		def.Invalid = problems[0].failure()
	}
	return def
}

func convert(hr *v1.HelmRelease) (*model.Def, []Problem) {
	spec, wanted := &hr.Spec, hr.WantedRelease()
	chart, chartErr := chartSourceOf(hr)
	def := &model.Def{
		Ref:             RefOf(hr.Key()),
		UID:             hr.UID,
		Generation:      hr.Generation,
		ResourceVersion: hr.ResourceVersion,
		Labels:          hr.Labels,
		Finalizers:      hr.Finalizers,
		HasFinalizer:    slices.Contains(hr.Finalizers, v1.Finalizer),
		Deleting:        hr.DeletionTimestamp != nil,
		RequestedAt:     hr.Annotations[v1.RequestedAtAnnotation],
		ResetAt:         hr.Annotations[v1.RequestedAtAnnotation],
		ForcedAt:        openForce(hr),
		RollbackTo:      int(max(spec.RollbackTo, 0)),
		ApprovedPlan:    strings.TrimSpace(hr.Annotations[v1.ApproveAnnotation]),

		Suspend:        spec.Suspend,
		ManualApproval: spec.Approval == v1.ApprovalManual,

		Release:         model.ReleaseID{Namespace: wanted.Namespace, Name: wanted.Name},
		TargetNamespace: wanted.Namespace,
		CreateNamespace: spec.CreateNamespace,
		ServiceAccount:  spec.ServiceAccountName,
		DeletionPolicy:  model.DeletionPolicy(spec.DeletionPolicy),
		BoundCRDs:       hr.Status.BoundResources,
		Reported:        reportedOf(&hr.Status),

		Chart:           chart,
		ValuesFrom:      valuesSourcesOf(hr),
		HasSecretValues: hasSecretValues(spec),
		ReuseValues:     !spec.GetResetValues(),
		PostRenderers:   postRenderersOf(spec.PostRenderers),

		MaxHistory: spec.GetMaxHistory(),

		Retry:       retryPolicyOf(spec.Rollback),
		Test:        testPolicyOf(spec.Test),
		Drift:       driftDetectionOf(spec.DriftDetection),
		WatchHealth: spec.Health.Enable,
	}
	if installed, ok := hr.InstalledRelease(); ok {
		def.Installed = model.ReleaseID{Cluster: hr.Status.ReleaseCluster, Namespace: installed.Namespace, Name: installed.Name}
	}
	if config := spec.KubeConfig; config != nil {
		def.KubeConfig = &model.KubeConfig{Secret: config.SecretRef.Name, Key: config.SecretRef.Key}
	}
	if spec.Values != nil {
		def.InlineValues = spec.Values.Raw
	}
	helmreleases.SetRequests(def, hr.Annotations, hr.Status.LastHandledReconcileAt)
	for _, window := range spec.Windows {
		def.Windows = append(def.Windows, model.Window(window))
	}
	setActionOptions(def, spec)
	dependencyProblems := setDependencies(def, spec)
	return def, append(problemsOf(hr, def, chartErr), dependencyProblems...)
}

// openForce returns the request for a forced upgrade, if it came with the present request for a sync and is unanswered.
func openForce(hr *v1.HelmRelease) string {
	asked := hr.Annotations[v1.ForceAtAnnotation]
	if asked != hr.Annotations[v1.RequestedAtAnnotation] || asked == hr.Status.LastHandledForceAt {
		return ""
	}
	return asked
}

func setDependencies(def *model.Def, spec *v1.HelmReleaseSpec) (problems []Problem) {
	for i, entry := range spec.DependsOn {
		if err := helmreleases.Dependency(entry).AddTo(def); err != nil {
			problems = append(problems, Problem{"dependsOn", fmt.Errorf("spec.dependsOn[%d]: %w", i, err)})
		}
	}
	return problems
}

func setActionOptions(def *model.Def, spec *v1.HelmReleaseSpec) {
	var apply model.Apply
	def.Helm, apply, def.WaitStrategy = helmRulesOf(spec)
	def.Install = model.ActionOptions{
		Timeout: spec.GetTimeout(), Wait: spec.GetWait(), Apply: apply, CRDs: model.CRDPolicy(spec.GetCRDs()),
		DisableHooks: spec.DisableHooks, TakeOwnership: spec.TakeOwnership, RecreateImmutable: spec.RecreateImmutable,
	}
	def.Upgrade = def.Install
	def.Rollback = rollbackPolicyOf(spec.Rollback, apply)
	def.Rollback.DisableHooks, def.Rollback.RecreateImmutable = spec.DisableHooks || spec.Rollback.DisableHooks, spec.RecreateImmutable
	def.Uninstall.Timeout, def.Uninstall.Apply, def.Uninstall.DisableHooks = spec.GetTimeout(), apply, spec.DisableHooks
	if def.Helm == model.Helm4 {
		// Helm 4 applies the hooks of an uninstall server-side even if upgrades are forced, and so client-side.
		def.Uninstall.Apply.Method, def.Uninstall.Apply.Force = model.ServerSideApply, false
		def.Rollback.Apply.Method = model.ApplyAsBefore
	}
}

// helmRulesOf returns all that follows from spec.helmVersion.
func helmRulesOf(spec *v1.HelmReleaseSpec) (model.HelmVersion, model.Apply, model.WaitStrategy) {
	apply := model.Apply{Method: model.ClientSideApply, Force: spec.ForceUpgrade, SkipValidation: spec.DisableOpenAPIValidation}
	if spec.HelmVersion != string(model.Helm4) {
		return model.Helm3, apply, model.WaitLegacy
	}
	apply.FieldManager = helmFieldManager
	// Helm 4 cannot replace objects and apply them server-side at once.
	if !spec.ForceUpgrade {
		apply.Method = model.ServerSideApply
	}
	return model.Helm4, apply, model.WaitKStatus
}

func hasSecretValues(spec *v1.HelmReleaseSpec) bool {
	fromSecret := func(source v1.ValuesFromSource) bool { return source.SecretKeyRef != nil }
	return len(spec.ValueFileSecrets) > 0 || slices.ContainsFunc(spec.ValuesFrom, fromSecret)
}

func retryPolicyOf(rollback v1.Rollback) model.RetryPolicy {
	policy := model.RetryPolicy{InPlace: retriesInPlace}
	switch limit := rollback.GetMaxRetries(); {
	case !rollback.Retry:
	case limit == 0:
		policy.AfterRollback = model.Unlimited
	default:
		policy.AfterRollback = int(max(limit, 0))
	}
	return policy
}

func rollbackPolicyOf(spec v1.Rollback, apply model.Apply) model.RollbackPolicy {
	apply.Force = spec.Force
	return model.RollbackPolicy{
		Enable: spec.Enable, RecreatePods: spec.Recreate,
		ActionOptions: model.ActionOptions{Timeout: spec.GetTimeout(), Wait: spec.Wait, DisableHooks: spec.DisableHooks, Apply: apply},
	}
}

func testPolicyOf(spec v1.Test) model.TestPolicy {
	return model.TestPolicy{Enable: spec.Enable, IgnoreFailures: spec.GetIgnoreFailures(), Cleanup: spec.GetCleanup(), Timeout: spec.GetTimeout()}
}

func driftDetectionOf(spec v1.DriftDetection) model.DriftDetection {
	detection := model.DriftDetection{Detect: spec.Mode == v1.DriftWarn || spec.Mode == v1.DriftEnabled, Repair: spec.Mode == v1.DriftEnabled}
	for _, rule := range spec.Ignore {
		detection.Ignore = append(detection.Ignore, model.IgnoreRule{Paths: rule.Paths, Target: (*model.Selector)(rule.Target)})
	}
	return detection
}

func postRenderersOf(specs []v1.PostRenderer) (postRenderers []model.PostRenderer) {
	for _, spec := range specs {
		postRenderers = append(postRenderers, model.PostRenderer{Kustomize: kustomizeOf(spec.Kustomize)})
	}
	return postRenderers
}

func kustomizeOf(spec *v1.Kustomize) *model.Kustomize {
	if spec == nil {
		return nil
	}
	kustomize := &model.Kustomize{}
	for _, patch := range spec.Patches {
		kustomize.Patches = append(kustomize.Patches, model.Patch{Patch: patch.Patch, Target: (*model.Selector)(patch.Target)})
	}
	for _, image := range spec.Images {
		kustomize.Images = append(kustomize.Images, model.Image(image))
	}
	return kustomize
}
