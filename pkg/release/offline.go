package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Offline plans without a cluster. It takes the release to be what an earlier request renders to, and
// compares that with the render of the next. It is safe for concurrent use.
type Offline struct {
	renderer     *render.Renderer
	capabilities render.Capabilities
	protectData  bool
}

// NewOffline uses the options that concern rendering, and ProtectData.
func NewOffline(options Options, capabilities render.Capabilities) *Offline {
	renderer := render.New(render.Options{Timeout: options.RenderTimeout, Memory: options.RenderMemory, Fetch: options.Fetch, Clock: options.Clock})
	return &Offline{renderer: renderer, capabilities: capabilities, protectData: options.ProtectData}
}

// Close ends the processes that render.
func (o *Offline) Close() { o.renderer.Close() }

// BaseError is the failure of the earlier request, which is no fault of the change.
type BaseError struct{ error }

func (e BaseError) Unwrap() error { return e.error }

// Plan works out the way from one request to the next. before is nil for a new HelmRelease, and after for a deleted one.
func (o *Offline) Plan(ctx context.Context, before, after *Request) (plan *Plan, err error) {
	plan = &Plan{}
	switch {
	case before == nil:
		err = o.planInstall(ctx, plan, after)
	case after == nil:
		err = o.planUninstall(ctx, plan, before, before.Def, true)
	case movesBetween(before, after):
		err = o.planMove(ctx, plan, before, after)
	default:
		err = o.planUpgrade(ctx, plan, before, after)
	}
	if plan.Action != "" {
		plan.AddUnknown("the cluster's objects, defaults and admission; it is taken to be Kubernetes " + o.capabilities.KubeVersion.GitVersion)
	}
	if o.protectData && after != nil {
		plan.Approval = dataLossOf(plan)
	}
	return plan, err
}

// movesBetween is Request.Moves with the earlier request in place of a status.
func movesBetween(before, after *Request) bool {
	return before.Def.Release != after.Def.Release || before.Def.Marked() != after.Def.Marked() || !sameKubeConfig(before.Def, after.Def) ||
		(after.Def.ReinstallsOtherChart && before.ChartName != after.ChartName)
}

func sameKubeConfig(a, b *model.Def) bool {
	return (a.KubeConfig == nil) == (b.KubeConfig == nil) && (a.KubeConfig == nil || *a.KubeConfig == *b.KubeConfig)
}

func (o *Offline) planMove(ctx context.Context, plan *Plan, before, after *Request) error {
	if !sameKubeConfig(before.Def, after.Def) {
		plan.AddUnknown("whether spec.kubeConfig leads to another cluster, as is assumed here; the release in the old one is then left running")
	} else if err := o.planUninstall(ctx, plan, before, after.Def, false); err != nil {
		return err
	}
	return o.planInstall(ctx, plan, after)
}

func (o *Offline) planInstall(ctx context.Context, plan *Plan, request *Request) error {
	options := request.Def.Install
	side, err := o.renderNext(ctx, request, 1, nil, options)
	if err != nil {
		return err
	}
	plan.Action = Action(model.Install)
	if options.CRDs != model.CRDsSkip {
		planShipped(ctx, plan, nil, side.shipped, false)
	}
	for _, object := range side.first {
		plan.addChange(ctx, Add, nil, object)
	}
	side.addRemarks(ctx, plan, model.Install, options)
	return nil
}

// renderNext is renderSide for the later request, whose values must also fit the chart's schema.
func (o *Offline) renderNext(ctx context.Context, request *Request, revision int, earlier *offlineSide, options model.ActionOptions) (*offlineSide, error) {
	side, err := o.renderSide(ctx, request, revision, earlier)
	if side != nil && !options.SkipSchemaValidation {
		// A value of the wrong type says more than the failure of the template that it causes.
		if err := o.renderer.CheckValues(ctx, side.request.Resolved); err != nil {
			return nil, err
		}
	}
	return side, err
}

// planUninstall takes the Def whose policy counts. isDeletion is false in a move.
func (o *Offline) planUninstall(ctx context.Context, plan *Plan, request *Request, def *model.Def, isDeletion bool) error {
	// With no policy, a deletion uninstalls and a move does not.
	if def.DeletionPolicy == model.DeletionOrphan || (!isDeletion && def.DeletionPolicy != model.DeletionUninstall) {
		plan.Notes = append(plan.Notes, leftRunning(request.Def.Release))
		return nil
	}
	plan.Action = Uninstall
	side, err := o.renderSide(ctx, request, 1, nil)
	if err != nil {
		return BaseError{err}
	}
	for _, object := range side.first {
		if isDeletion && o.protectData && manifest.StorageKinds.Has(manifest.IDOf(object).Kind) {
			noteKept(ctx, plan, object, protectedReason)
		} else {
			planDropped(ctx, plan, object)
		}
	}
	side.addRemarks(ctx, plan, model.Uninstall, def.Uninstall.ActionOptions)
	return nil
}

func (o *Offline) planUpgrade(ctx context.Context, plan *Plan, before, after *Request) error {
	due, err := isUpgrade(before, after)
	if err != nil || !due {
		if before.Chart.Digest() != after.Chart.Digest() {
			plan.Notes = append(plan.Notes, SameVersionNote)
		}
		return err
	}
	plan.Action = Action(model.Upgrade)
	options := after.Def.Upgrade
	old, baseErr := o.renderSide(ctx, before, 2, nil)
	next, err := o.renderNext(ctx, after, 3, old, options)
	switch {
	case err != nil && baseErr != nil:
		return fmt.Errorf("%w (%w)", err, ErrBaseFailsToo)
	case err != nil:
		return err
	case baseErr != nil:
		return BaseError{baseErr}
	}
	varies, err := old.renderAgain(ctx)
	if varies && err == nil {
		_, err = next.renderAgain(ctx)
	}
	if err != nil {
		return err
	}
	if options.CRDs != model.CRDsSkip {
		// The method of the running revision is not known, so it is taken to be that of an install.
		planShipped(ctx, plan, old.shipped, next.shipped, options.UpdatesCRDs(methodAfter(options.Apply, after.Def.Install.Apply.Method)))
	}
	planObjects(ctx, plan, old.samples(), next.samples())
	if options.RecreateImmutable && len(plan.Objects) > 0 {
		plan.AddUnknown("which objects are deleted and created anew, since only a cluster tells which fields are immutable")
	}
	next.addRemarks(ctx, plan, model.Upgrade, options)
	return nil
}

// SameVersionNote is for a chart whose files change where only its version counts.
const SameVersionNote = "the chart's files change and its version does not, which under Flux 2 is no upgrade: raise the version"

// ErrBaseFailsToo is added to the failure of the later request if the earlier one does not render either.
var ErrBaseFailsToo = errors.New("it does not render before the change either")

func isUpgrade(before, after *Request) (bool, error) {
	old, err := before.Digest()
	if err != nil {
		return false, err
	}
	next, err := after.Digest()
	return old != next, err
}

func planShipped(ctx context.Context, plan *Plan, before, after []*unstructured.Unstructured, updates bool) {
	for _, crd := range after {
		switch i := slices.IndexFunc(before, func(old *unstructured.Unstructured) bool { return old.GetName() == crd.GetName() }); {
		case i < 0:
			plan.addChange(ctx, Add, nil, crd)
		case updates:
			plan.addChange(ctx, Modify, before[i], crd)
		case !sameDefinition(before[i], crd):
			plan.Notes = append(plan.Notes, fmt.Sprintf("%s changes in the chart's crds/ folder, and the CRD policy leaves it as it is", manifest.IDOf(crd)))
		}
	}
}

// planObjects compares two manifests. Of two objects with one name, the later counts.
func planObjects(ctx context.Context, plan *Plan, before, after []diff.Sample) {
	byID := func(samples []diff.Sample) map[manifest.ID]diff.Sample {
		found := map[manifest.ID]diff.Sample{}
		for _, sample := range samples {
			found[sample.ID()] = sample
		}
		return found
	}
	old, next := byID(before), byID(after)
	var random []string
	for _, sample := range after {
		id := sample.ID()
		if next[id] != sample {
			continue
		}
		was, will := diff.WithoutRandom(old[id], sample)
		if was == nil {
			plan.addChange(ctx, Add, nil, will)
			continue
		}
		plan.addChange(ctx, Modify, was, will)
		if sample.Varies() {
			random = append(random, id.String())
		}
	}
	for _, sample := range before {
		if id := sample.ID(); next[id].First == nil && old[id] == sample {
			if id.Kind == manifest.CRD {
				noteKept(ctx, plan, sample.First, "an upgrade deletes no CRD")
			} else {
				planDropped(ctx, plan, sample.First)
			}
		}
	}
	if len(random) > 0 {
		plan.AddUnknown(redact.From(ctx).Message("the fields that differ at each render, in " + strings.Join(random, ", ")))
	}
}

func planDropped(ctx context.Context, plan *Plan, object *unstructured.Unstructured) {
	if manifest.HasKeepPolicy(object) {
		noteKept(ctx, plan, object, "it has helm.sh/resource-policy: keep")
	} else {
		plan.addChange(ctx, Delete, object, nil)
	}
}

func noteKept(ctx context.Context, plan *Plan, object *unstructured.Unstructured, why string) {
	plan.Notes = append(plan.Notes, redact.From(ctx).Scrub(fmt.Sprintf("%s is kept: %s", manifest.IDOf(object), why)))
}

// addRemarks names the hooks that an action would run, and the lookups that went unanswered.
func (s *offlineSide) addRemarks(ctx context.Context, plan *Plan, action model.Action, options model.ActionOptions) {
	for _, hook := range s.hooks {
		if hook.RunsOn(hookEvents(action)...) && !options.DisableHooks {
			plan.addHook(ctx, hook)
		}
	}
	if len(s.lookups) > 0 {
		plan.AddUnknown(redact.From(ctx).Message("what the chart's lookup would find, which here is nothing: " + strings.Join(s.lookups, ", ")))
	}
}

// dataLossOf is Plan.Approval under --protect-data.
func dataLossOf(plan *Plan) string {
	var lost []string
	for _, change := range plan.Objects {
		if change.Verb == Delete && change.HoldsData() {
			lost = append(lost, change.String())
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return "it would delete " + strings.Join(lost, ", ")
}
