package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/test/rig"
)

// stage has the fields of a HelmRelease of a stage that comes after another, if any.
func stage(name, after, soak string) string {
	fields := fmt.Sprintf("labels: {app: web, stage: %s}", name)
	if after != "" {
		fields += fmt.Sprintf(", dependsOn: [{selector: {matchLabels: {stage: %s}}, soak: %s}]", after, soak)
	}
	return fields
}

// rollout reads like "done soaking waiting", with a word for each stage.
func (w *world) rollout(code int) string {
	w.t.Helper()
	var rollout view.Rollout
	w.NoError(json.Unmarshal([]byte(w.cli(code, "", "rollout", "status", "-l", "app=web", "-o", "json")), &rollout))
	var states []string
	for _, each := range rollout.Stages {
		states = append(states, string(each.State))
	}
	return strings.Join(states, " ")
}

func TestOneChangeGoesThroughTheStagesAndStopsAtTheFirstThatFails(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		far := w.remote()
		w.putKubeConfig("far", far.cluster.Kubeconfig)
		w.start()
		w.declare("production", stage("production", "staging", "1s"))
		w.stands("production", model.ReasonDependencyNotReady, "stage=staging", "the selector matches nothing")
		w.declare("staging", stage("staging", "canary", "1s"), through("far"), "timeout: 2")
		w.declare("canary-a", stage("canary", "", ""))
		w.declare("canary-b", stage("canary", "", ""))
		w.stands("production", model.ReasonSucceeded)
		w.healthIs("staging", model.ReasonHealthy)
		greetings := func() string {
			return fmt.Sprint([]string{w.greeting("canary-a"), w.greeting("canary-b"), far.greeting("staging"), w.greeting("production")})
		}

		// The soak counts from the new revision, and a restart does not begin it anew.
		w.change("staging", stage("staging", "canary", "1h"))
		w.publish(defaults("second"))
		w.healthIs("canary-a", model.ReasonHealthy, "revision 2")
		w.healthIs("canary-b", model.ReasonHealthy, "revision 2")
		soaking := w.stands("staging", model.ReasonSoaking, "soaks until").State.Message
		w.stands("production", model.ReasonDependencyNotReady, "/staging")
		w.Equal("soaking waiting waiting", w.rollout(1))
		w.operator.Kill()
		w.start()
		w.anotherPass("staging")
		w.Equal(soaking, w.stands("staging", model.ReasonSoaking).State.Message)
		w.Equal("[second second hello hello]", greetings())

		// A member that breaks while the operator is down still has a status that says Healthy.
		w.operator.Kill()
		w.setAvailable("canary-b", 0)
		w.change("staging", stage("staging", "canary", "1s"))
		w.start()
		w.stands("staging", model.ReasonDependencyNotReady, "/canary-b, which is not healthy")
		w.Equal("stopped waiting waiting", w.rollout(1))
		w.Equal("[second second hello hello]", greetings())
		w.setAvailable("canary-b", 1)
		becomes(w.world, "the greetings", "[second second second second]", greetings)
		w.stands("production", model.ReasonSucceeded)
		w.Equal("done done done", w.rollout(0))

		// This change fails only in the remote cluster.
		w.publish(defaults("third").With(rig.Files{"templates/deployment.yaml": strings.Replace(rig.SampleChart()["templates/deployment.yaml"],
			"{{ .Values.image }}", `{{ eq .Release.Name "staging" | ternary "missing" .Values.image }}`, 1)}))
		w.stands("production", model.ReasonDependencyNotReady, "/staging, which is not healthy")
		w.Equal("[third third third second]", greetings())
		w.Contains(w.cli(1, "", "rollout", "status", "-l", "app=web"), "The rollout is stopped at stage 2 of 3.")

		// A stage that is healthy again by a rollback has not had the change.
		w.cli(0, "", "rollback", "staging", "--wait")
		w.healthIs("staging", model.ReasonHealthy)
		w.stands("production", model.ReasonDependencyNotReady, "/staging, which is rolled back")
		w.Equal("[third third second second]", greetings())
	})
}

func TestBadStagesAreNamed(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		w.start()
		w.deploy("web", "labels: {stage: one}")
		for entry, part := range map[string]string{
			"{name: db, soak: soon}":                                      `soak: "soon"`,
			"{name: db, selector: {matchLabels: {stage: one}}}":           "either a name or a selector",
			"{selector: {}}":                                              "selector: it is empty",
			"{selector: {matchExpressions: [{key: a, operator: Like}]}}":  `"Like"`,
			"{selector: {matchLabels: {stage: one}}, namespace: another}": "--no-cross-namespace-refs",
		} {
			w.change("web", "dependsOn: ["+entry+"]")
			w.stands("web", model.ReasonInvalidSpec, part)
		}

		// A selector leaves out the HelmRelease that has it, but may lead back to it.
		w.change("web", stage("one", "one", "0s"), "values: {greeting: held}")
		w.stands("web", model.ReasonDependencyNotReady, "matches nothing")
		w.declare("twin", stage("one", "one", "0s"))
		w.stands("twin", model.ReasonDependencyCycle)
		w.Equal("1:deployed", w.history("web"))
	}, "--no-cross-namespace-refs")
}

func TestApproveTakesManyAtOnce(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		w.start()
		w.deploy("done", "labels: {team: shop}")
		plans := map[string]string{}
		for name, team := range map[string]string{"cart": "shop", "till": "shop", "wiki": "docs"} {
			w.declare(name, manual, "labels: {team: "+team+"}")
			plans[name] = w.stands(name, model.ReasonAwaitingApproval).Reported.Plan.ID
		}
		w.Regexp(`^\S+/cart\n\S+/till\n\S+/wiki\n$`, w.cli(0, "", "get", "--waiting", "-o", "name"))
		w.Contains(w.cli(0, "", "get", "--failing"), "None of 4 HelmReleases")

		// The operator is down, so the plan that is shown for one of them is out of date.
		w.operator.Kill()
		w.change("till", "values: {greeting: unseen}")
		shown := w.cli(0, "", "approve", "-l", "team=shop")
		w.Contains(shown, plans["cart"])
		w.NotContains(shown, plans["wiki"])
		w.start()
		w.stands("cart", model.ReasonSucceeded)
		w.anotherPass("till")
		w.NotEqual(plans["till"], w.stands("till", model.ReasonAwaitingApproval).Reported.Plan.ID)
		w.Empty(w.history("till") + w.history("wiki"))

		w.cli(0, "", "approve", "--all")
		w.stands("till", model.ReasonSucceeded)
		w.stands("wiki", model.ReasonSucceeded)
		w.Contains(w.cli(0, "", "approve", "--all"), "No plan is waiting")
		w.Contains(w.cli(2, "", "approve", "wiki", "--all"), "either a name")
	})
}
