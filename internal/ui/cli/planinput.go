package cli

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/lint"
	"github.com/helmoperator/helm-operator/internal/view"
)

// This file reads what plan is to plan.

func (a *app) changeInCluster(ctx context.Context, clients *cluster.Clients, which selection, names []string) (change view.Change, _ error) {
	helmReleases, err := a.choose(ctx, clients, which, names)
	for _, hr := range helmReleases {
		change.Head.Entries = append(change.Head.Entries, view.Entry{Ref: hr.Ref, HelmRelease: hr})
	}
	return change, err
}

// changeInFiles takes nil clients for --offline. The caller closes the base, if there is one, even after an error.
func (a *app) changeInFiles(ctx context.Context, clients *cluster.Clients, o *planOptions, r *report) (change view.Change, before *base, _ error) {
	input, tree, err := a.inputOf(ctx, o.files, o.base)
	if err != nil {
		return change, nil, err
	}
	input.WithObjects = true
	if clients != nil {
		input.Kustomize.ReadLive = liveData(ctx, clients)
	}
	var (
		baseInput lint.Input
		note      string
	)
	if o.base != "" {
		before, note, err = openBase(o.base, input, tree)
	}
	if before != nil {
		baseInput, input, err = before.inputs(input)
	}
	if err != nil {
		return change, before, err
	}
	if note != "" {
		r.warn(note)
	}
	head, err := a.readHead(input, r)
	if err != nil {
		return change, before, err
	}
	change.Head = head.Commit()
	change.Head.Files.Offline = o.offline
	if before != nil {
		change.Base, err = readBase(baseInput, head, r)
	}
	if change.Base != nil {
		change.Base.Files.Offline = o.offline
		change.Head.Files.Secrets = append(change.Head.Files.Secrets, change.Base.Files.Secrets...)
	}
	return change, before, err
}

func (a *app) readHead(input lint.Input, r *report) (*lint.Set, error) {
	set, err := lint.Read(input)
	if err != nil {
		return nil, err
	}
	printFindings(a.err, set.Findings)
	r.findings = set.Findings
	if set.Errors() > 0 {
		return nil, exitCode(exitTrouble)
	}
	if set.Incomplete > 0 {
		r.warn(fmt.Sprintf("left out %s that kustomize or Flux would complete: use -k for a patch, and --substitute for a variable", plural(set.Incomplete, "HelmRelease")))
	}
	if set.Unbuilt != "" {
		r.warn(fmt.Sprintf("what %s does to the objects is not in this plan: use -k in place of -f", set.Unbuilt))
	}
	return set, nil
}

// readBase goes on after a mistake, since the change may be what mends it.
func readBase(input lint.Input, head *lint.Set, r *report) (*view.Commit, error) {
	set, err := lint.Read(input)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	for _, finding := range set.Findings {
		if !finding.Warning {
			r.warn(fmt.Sprintf("the base has a mistake, so what is in it counts as new, and its removal would not show: %s:%d: %s", finding.File, finding.Line, finding.Message))
		}
	}
	r.unseen = head.UnseenChanges(set)
	r.warnings = append(r.warnings, r.unseen...)
	return new(set.BaseOf(head)), nil
}

// liveData reads the variables of a Flux Kustomization from the cluster, and each object once.
func liveData(ctx context.Context, clients *cluster.Clients) func(model.ObjectName) (map[string]string, bool, error) {
	reads := map[model.ObjectName]func() (map[string]string, error){}
	return func(name model.ObjectName) (map[string]string, bool, error) {
		if reads[name] == nil {
			reads[name] = sync.OnceValues(func() (map[string]string, error) { return readData(ctx, clients, name) })
		}
		data, err := reads[name]()
		if apierrors.IsNotFound(err) {
			return nil, false, nil
		}
		return data, err == nil, err
	}
}

func readData(ctx context.Context, clients *cluster.Clients, name model.ObjectName) (map[string]string, error) {
	core := clients.Core.CoreV1()
	if name.Kind != "Secret" {
		configMap, err := core.ConfigMaps(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		return configMap.Data, err
	}
	secret, err := core.Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, err
}
