package parity

import (
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// releaseWithOperator creates or edits the twin's HelmRelease, and waits for the result.
func (t *twin) releaseWithOperator(s step) (failure string, err error) {
	if _, err := t.publish(s.chart); err != nil {
		return "", err
	}
	spec := v1.HelmReleaseSpec{
		ReleaseName: releaseName, HelmVersion: string(t.version),
		Chart:  v1.ChartSource{Repository: t.repositories.URL + "/" + t.name + "/" + s.chart.semver(), Name: chartName, Version: s.chart.semver()},
		Values: &apiextensionsv1.JSON{Raw: []byte(toJSON(s.values))}, ResetValues: new(!s.reuseValues),
		Wait: new(false), ForceUpgrade: s.force, Rollback: v1.Rollback{Enable: s.rollback, Force: s.force},
	}
	client := t.cluster.HelmReleases(t.name)
	patch := toJSON([]any{tree{"op": "replace", "path": "/spec", "value": spec}})
	written, err := client.Patch(t.ctx, releaseName, types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		written, err = client.Create(t.ctx, &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: releaseName}, Spec: spec}, metav1.CreateOptions{})
	}
	if err != nil {
		return "", err
	}
	return t.awaitOperator(func(hr *v1.HelmRelease, ready v1.Condition) bool {
		return hr != nil && hr.UID == written.UID && hr.Status.ObservedGeneration == written.Generation && ready.Status != metav1.ConditionUnknown
	})
}

func (t *twin) uninstallWithOperator() (failure string, err error) {
	if err := t.cluster.HelmReleases(t.name).Delete(t.ctx, releaseName, metav1.DeleteOptions{}); err != nil {
		return "", err
	}
	return t.awaitOperator(func(hr *v1.HelmRelease, ready v1.Condition) bool {
		return hr == nil || ready.Reason == v1.ReasonUninstallFailed
	})
}

// awaitOperator waits until done accepts the HelmRelease, which is nil if there is none.
func (t *twin) awaitOperator(done func(hr *v1.HelmRelease, ready v1.Condition) bool) (failure string, err error) {
	err = t.operator.Await(t.ctx, func() error {
		item, _, err := t.helmReleases.GetByKey(t.name + "/" + releaseName)
		if err != nil {
			return rig.Hopeless{Err: err}
		}
		hr, _ := item.(*v1.HelmRelease)
		ready := v1.Condition{Status: metav1.ConditionUnknown}
		if hr != nil && hr.Status.Condition(v1.ConditionReady) != nil {
			ready = *hr.Status.Condition(v1.ConditionReady)
		}
		if !done(hr, ready) {
			return fmt.Errorf("the operator has not finished: Ready is %s, %s: %s", ready.Status, ready.Reason, ready.Message)
		}
		if ready.Status == metav1.ConditionFalse {
			failure = t.neutral(ready.Reason + ": " + ready.Message)
		}
		return nil
	})
	return failure, err
}

// retireOperator lets go of a release that is still there. The operator then has
// no more work with it, and no failed attempt to repeat.
func (t *twin) retireOperator() error {
	client := t.cluster.HelmReleases(t.name)
	_, err := client.Patch(t.ctx, releaseName, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return errors.Join(ignoreNotFound(err), ignoreNotFound(client.Delete(t.ctx, releaseName, metav1.DeleteOptions{})))
}

// operatorLog returns the end of what the operator has logged about the twin.
func (t *twin) operatorLog() string {
	var lines []string
	for line := range strings.Lines(t.operator.Log()) {
		if strings.Contains(line, t.name+"/") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-8):], "")
}
