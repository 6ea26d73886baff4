package fluxv2

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file finds a chart for a plan. source-controller has no artifact yet for a source that the
// files change, and none at all without a cluster, so the chart is then fetched directly.

// accessFields only say how source-controller gets at a chart, and whether it trusts it. A plan
// tries without them, since the chart is the same.
var accessFields = []string{"spec.verify", "spec.proxySecretRef", "spec.serviceAccountName", "spec.accessFrom", "spec.suspend"}

// planReading is one HelmRelease's way through the source objects, in the files and in the cluster.
type planReading struct {
	files *model.Files
	// edited is set once an object was read that gives another chart than the cluster's does.
	edited bool
	// unchecked names an object whose signature check was left out.
	unchecked string
}

var errNotInFiles = errors.New("is not in the files: add the file or folder that has it")

// LocateForPlan is Locate with the files laid over the cluster. inWorkTree tells the git charts that
// need no fetch, and unknown hears of what cannot be found out from here.
func (s *Sources) LocateForPlan(ctx context.Context, wanted model.ChartObject, files *model.Files, inWorkTree func(*model.GitChart) bool, unknown func(string)) (model.ChartSource, error) {
	l := &locator{Sources: s, reading: func(model.ChartObject) {}, plan: &planReading{files: files}}
	source, err := l.locateDirectly(ctx, wanted)
	if template := wanted.Template; errors.Is(err, errNotInFiles) && template != nil && template.SourceKind == kindGitRepository {
		// The repository that Flux syncs is seldom defined beside the HelmReleases.
		guess, _ := directRepository(&sourceObject{}, *template)
		guess.Packaged, guess.Git = nil, &model.GitChart{Path: template.Chart}
		guess.Direct.Of, guess.Direct.ValuesSuffix = kindGitRepository+" "+template.SourceName, valuesFilesHash(*template)
		if inWorkTree(guess.Git) {
			unknown(fmt.Sprintf("%s is not in the files, and is taken to be this repository", guess.Direct.Of))
			return guess, nil
		}
	}
	if files.Offline || l.plan.edited || (err == nil && inWorkTree(source.Git)) {
		if l.plan.unchecked != "" {
			unknown("the signature that " + l.plan.unchecked + " asks for was not checked")
		}
		return source, err
	}
	l.plan = nil
	return l.locate(ctx, wanted)
}

func (l *locator) locateDirectly(ctx context.Context, wanted model.ChartObject) (model.ChartSource, error) {
	if wanted.Template == nil {
		object, err := l.require(ctx, wanted)
		if err != nil {
			return model.ChartSource{}, err
		}
		if object.Kind == kindExternalArtifact {
			return model.ChartSource{}, fmt.Errorf("only the cluster can give the chart of %s", object)
		}
		return l.directObject(ctx, object)
	}
	template := *wanted.Template
	if template.VerifyProvider != "" && !l.options.DirectSources {
		template.VerifyProvider, l.plan.unchecked = "", "spec.chart"
	}
	wanted.Template = &template
	return l.directTemplate(ctx, wanted)
}

// readForPlan returns nil for an object that does not exist.
func (l *locator) readForPlan(ctx context.Context, wanted model.ChartObject) (*sourceObject, error) {
	file, inFiles := l.plan.files.Object(model.ObjectName{Kind: wanted.Kind, Namespace: wanted.Namespace, Name: wanted.Name})
	var object *sourceObject
	switch {
	case file.Rival != "":
		l.plan.edited = true
		return nil, fmt.Errorf("%s is defined twice, at %s and at %s: plan one cluster's files at a time", wanted, file.Place, file.Rival)
	case inFiles && file.Content == nil:
		l.plan.edited = true
		return nil, fmt.Errorf("this change deletes %s from %s", wanted, file.Place)
	case !l.plan.files.Offline:
		live, err := l.getOnce(ctx, wanted)
		if err != nil {
			return nil, err
		}
		object = live
	case !inFiles && wanted.Template == nil:
		return nil, fmt.Errorf("%s %w", wanted, errNotInFiles)
	}
	if inFiles {
		object = l.plan.afterApply(object, sourceObjectOf(&unstructured.Unstructured{Object: file.Content}))
	}
	if object == nil || l.options.DirectSources {
		return object, nil
	}
	return l.plan.withoutAccessFields(*object), nil
}

// getOnce spares a plan of many releases a request for each.
func (s *Sources) getOnce(ctx context.Context, key model.ChartObject) (*sourceObject, error) {
	return s.planned.Get(ctx, key.Key(), time.Time{}, func(ctx context.Context, _ *sourceObject) (*sourceObject, error) { return s.fetch(ctx, key) })
}

// afterApply returns the object that applying a file leaves. live may be nil.
func (p *planReading) afterApply(live, file *sourceObject) *sourceObject {
	if live != nil && file.unreadable == "" && givesSameChart(live.spec, file.spec) {
		return live
	}
	p.edited, file.Generation = true, 1
	if live != nil {
		file.Generation = live.Generation + 1
	}
	return file
}

// givesSameChart leaves out the fields that only say when and how a source is read, and allows for the CRDs' defaults.
func givesSameChart(a, b sourceSpec) bool {
	deciding := func(spec sourceSpec) []any {
		template := spec.template()
		template.Interval = 0
		return []any{template, spec.URL, spec.Ref, spec.Ignore, spec.LayerSelector}
	}
	return reflect.DeepEqual(deciding(a), deciding(b))
}

func (p *planReading) withoutAccessFields(object sourceObject) *sourceObject {
	if slices.Contains(object.fields, "spec.verify") {
		p.unchecked = object.String()
	}
	object.fields = slices.DeleteFunc(slices.Clone(object.fields), func(field string) bool { return slices.Contains(accessFields, field) })
	object.spec.Provider, object.spec.Suspend, object.spec.Verify = "", false, nil
	return &object
}
