package e2e

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/monitoring"
	"github.com/helmoperator/helm-operator/test/rig"
)

// scraped is a world that a Prometheus watches.
type scraped struct {
	*world
	prometheus *monitoring.Prometheus
	dashboard  monitoring.Dashboard
}

// Two shards, one with a standby, show a query that counts something twice or
// misses a shard.
func TestPrometheus(t *testing.T) {
	w := private(t, "--leader-elect", "--watch-label-selector=!shard", "--watch-health")
	w.notifies("receivers: [{name: all, type: json, url: %q, secret: %s}]", w.newInbox().URL, inboxSecret)
	w.start().leads()
	standby, other := w.beside(), w.beside("--watch-label-selector=shard=b")
	s := scraped{w, must(monitoring.StartPrometheus(w.ctx, t.TempDir(), "flux", map[string][]*rig.Operator{
		"helm-operator": {w.operator, standby.operator}, "helm-operator-b": {other.operator},
	})), must(monitoring.ReadDashboard())}
	t.Cleanup(s.prometheus.Kill)

	w.install("web", "driftDetection: {mode: warn}")
	w.apply("held", "approval: Manual")
	w.create(strings.Replace(w.manifest("far"), "metadata: {", "metadata: {labels: {shard: b}, ", 1))
	w.install("back")
	w.edit("back", "rollbackTo: 1")
	w.apply("rival", "releaseName: web")
	w.apply("stalled", "helmVersion: v2")
	w.apply("retrying", fmt.Sprintf("chart: {git: %q}", w.git.URL+"/absent"))
	w.reports("rival", v1.ReasonReleaseClaimConflict)
	for title, want := range map[string]float64{"HelmReleases": 7, "Ready": 2, "Reconciling": 3, "Stalled": 1, "Conflicts": 1, "Shards without a leader": 0} {
		s.shows(title, want)
	}
	s.checkRules("HelmReleaseNotReady", "HelmReleaseStalled", "HelmReleaseConflict", "HelmReleaseRollbackForgotten")

	// A rate needs something to happen between two scrapes.
	w.released("web", w.push(defaults("changed")))
	w.request("retrying")
	s.checkDashboard()
	w.checkDocumentedMetrics()
	w.runDocumented("docs/monitoring.md", "reasons")

	s.finds(`flux_helm_operator_release_condition_info{release_name="far"}`)
	s.finds(`flux_helm_operator_release_action_duration_seconds_count{release_name="far"}`)
	w.delete("far")
	// A scrape that fails takes the series away too.
	becomes(w, "the series of a deleted release", 0, func() int { return len(must(s.prometheus.Query(`{release_name="far"} or up == 0`))) })
	s.shows("HelmReleases", 6)

	w.Zero(other.operator.Terminate())
	s.shows("Shards without a leader", 1)
	s.checkRules("HelmOperatorDown")
}

// expand fills in the variables as Grafana does when all values are chosen.
func (s scraped) expand(expr string) string {
	for _, variable := range s.dashboard.Templating.List {
		expr = strings.ReplaceAll(expr, "$"+variable.Name, variable.AllValue)
	}
	return strings.ReplaceAll(expr, "$__rate_interval", "5m")
}

// finds waits for a query to return a number. One that does not parse fails at once.
func (s scraped) finds(expr string) (samples []monitoring.Sample) {
	s.t.Helper()
	s.until(func() (err error) {
		samples, err = s.prometheus.Query(expr)
		if err != nil {
			return rig.Hopeless{Err: err}
		}
		if !slices.ContainsFunc(samples, func(sample monitoring.Sample) bool { return !math.IsNaN(sample.Value) }) {
			return fmt.Errorf("no data for %s", expr)
		}
		return nil
	})
	return samples
}

func (s scraped) shows(title string, want float64) {
	s.t.Helper()
	at := slices.IndexFunc(s.dashboard.Panels, func(panel monitoring.Panel) bool { return panel.Title == title })
	s.GreaterOrEqual(at, 0, "the dashboard has no panel %s", title)
	becomes(s.world, "the panel "+title, want, func() float64 { return s.finds(s.expand(s.dashboard.Panels[at].Targets[0].Expr))[0].Value })
}

var (
	// selector relies on each selector's having matchers, as all need one for the job.
	selector    = regexp.MustCompile(`\w+\{[^}]*\}`)
	metricName  = regexp.MustCompile(`\b(flux_helm_operator|process|go)_\w+`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
)

// checkSelectors finds a misspelt metric or label, which `or` and comparisons would hide.
func (s scraped) checkSelectors(expr string) {
	s.t.Helper()
	selectors := selector.FindAllString(expr, -1)
	s.NotEmpty(selectors, expr)
	for _, series := range append(selectors, metricName.FindAllString(expr, -1)...) {
		s.finds(series)
	}
}

// checkRules runs every rule, and waits for the named ones to match.
func (s scraped) checkRules(matching ...string) {
	s.t.Helper()
	exprs := map[string]string{}
	for _, rule := range must(monitoring.Rules()) {
		_, err := s.prometheus.Query(rule.Expr)
		s.NoError(err, rule.Alert)
		s.checkSelectors(rule.Expr)
		exprs[rule.Alert] = rule.Expr
	}
	for _, alert := range matching {
		s.finds(exprs[alert])
	}
	s.Empty(must(s.prometheus.Query(exprs["HelmOperatorHasSeveralLeaders"])))
}

func (s scraped) checkDashboard() {
	s.t.Helper()
	for _, variable := range s.dashboard.Templating.List {
		if variable.Type == "query" {
			parts := labelValues.FindStringSubmatch(s.expand(variable.Query))
			s.NotNil(parts, variable.Query)
			s.NotEmpty(s.finds(parts[1])[0].Labels[parts[2]], variable.Query)
		}
	}
	for _, panel := range s.dashboard.Panels {
		for _, target := range panel.Targets {
			s.finds(s.expand(target.Expr))
			s.checkSelectors(s.expand(target.Expr))
		}
	}
}

// checkDocumentedMetrics compares names and types.
func (w *world) checkDocumentedMetrics() {
	w.t.Helper()
	list := func(pattern, text string) (metrics []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			metrics = append(metrics, match[1]+" "+match[2])
		}
		return metrics
	}
	exported := list(`(?m)^# TYPE flux_helm_operator_(\w+) (\w+)$`, must(w.operator.Request(http.MethodGet, "/metrics")))
	w.NotEmpty(exported)
	w.ElementsMatch(exported, list("(?m)^\\| `(\\w+)` \\| (gauge|counter|histogram|summary) \\|", string(must(os.ReadFile(filepath.Join(rig.Root(), "docs", "monitoring.md"))))))
}
