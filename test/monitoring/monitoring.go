package monitoring

import (
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/test/rig"
)

// The chart and its data files.
var (
	Chart         = filepath.Join(rig.Root(), "chart", "helm-operator")
	RulesFile     = filepath.Join(Chart, "monitoring", "rules.yaml")
	DashboardFile = filepath.Join(Chart, "monitoring", "dashboard.json")
)

// Rule is one alert.
type Rule struct{ Alert, Expr string }

// Rules returns the alerts of all groups.
func Rules() (rules []Rule, err error) {
	var file struct{ Groups []struct{ Rules []Rule } }
	err = read(RulesFile, &file)
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules, err
}

// Dashboard is what of a Grafana dashboard makes queries.
type Dashboard struct {
	Panels     []Panel
	Templating struct {
		List []struct{ Name, Type, Query, AllValue string }
	}
}

// Panel is a panel, or a row, which holds its panels while it is collapsed.
type Panel struct {
	Title   string
	Targets []struct{ Expr string }
	Panels  []Panel
}

// ReadDashboard returns the dashboard with all its panels at the top.
func ReadDashboard() (dashboard Dashboard, err error) {
	err = read(DashboardFile, &dashboard)
	for _, row := range dashboard.Panels {
		dashboard.Panels = append(dashboard.Panels, row.Panels...)
	}
	return dashboard, err
}

func read(file string, into any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}
