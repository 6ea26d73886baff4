package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

// mishap is one way for a HelmRelease that handles secrets to go wrong.
type mishap struct {
	name string
	// template and files make its chart, unless the spec names another.
	template string
	files    rig.Files
	spec     string
	// then, if set, causes the mishap once the release is ready.
	then func(name string)
	// reason and says are what Ready must come to. Without a reason, says is
	// looked for in the log.
	reason string
	says   []string
}

func TestSecretsInValuesStayOutOfSight(t *testing.T) {
	w, secrets := private(t, "--log-release-diffs"), planted{}
	w.keepsSecrets(secrets, w.valueMishaps(secrets))
}

func TestSecretsOfSourcesStayOutOfSight(t *testing.T) {
	imports := filepath.Join(t.TempDir(), "repositories.yaml")
	w, secrets := private(t, "--helm-repository-import=v3:"+imports), planted{}
	w.keepsSecrets(secrets, w.sourceMishaps(secrets, imports))
}

func (w *world) keepsSecrets(secrets planted, mishaps []mishap) {
	exposure := w.watchExposure()
	w.provoke(mishaps)

	// A word that is no secret takes the same ways last. It shows that the search
	// works in every place, and that the watches have caught up.
	control := planted{}
	name := control.word("control")
	w.install(name)
	w.edit(name, "values: {replicas: -1}")
	w.event(name, "Warning", "FailedReleaseSync", "Invalid value: -1")
	w.until(func() error {
		for place, text := range exposure.places() {
			if len(control.in(text)) == 0 {
				return fmt.Errorf("the control does not show in %s", place)
			}
		}
		return nil
	})
	for place, text := range exposure.places() {
		for purpose, line := range secrets.in(text) {
			w.t.Errorf("%s shows in %s: %s", purpose, place, line)
		}
	}
}

// provoke starts the operator, and returns once each mishap has been reported.
func (w *world) provoke(mishaps []mishap) {
	charts := rig.Files{}
	for _, m := range mishaps {
		chart := rig.Files{"Chart.yaml": "{apiVersion: v2, name: hello, version: 1.0.0}", "templates/main.yaml": m.template}
		charts = charts.With(chart.With(m.files).Under(m.name))
		w.apply(m.name, "chart: {path: "+m.name+"}", m.spec)
	}
	w.commitAt("", charts)
	// A retry would only repeat a failure, and hide it while it ran.
	w.operator.Args = append(w.operator.Args, "--retry-backoff=1h")
	w.start()
	for _, m := range mishaps {
		if m.then != nil {
			w.ready(m.name)
			m.then(m.name)
		}
	}
	for _, m := range mishaps {
		if m.reason == "" {
			w.logs(m.says...)
			continue
		}
		w.reports(m.name, m.reason, m.says...)
		w.event(m.name, "Warning", "FailedReleaseSync", m.says[0])
	}
}

// logs waits for a line of the log that has all the parts.
func (w *world) logs(parts ...string) {
	w.t.Helper()
	w.until(func() error {
		for line := range strings.Lines(w.operator.Log()) {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				return nil
			}
		}
		return fmt.Errorf("no line of the log has %q", parts)
	})
}
