package monitoring

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

const ruleTests = "testdata/alerts.yaml"

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	program, err := rig.Program(name)
	require.NoError(t, err)
	command := exec.Command(program, args...)
	command.Env = []string{"HOME=" + t.TempDir()}
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func alertNames(t *testing.T) (names []string) {
	rules, err := Rules()
	require.NoError(t, err)
	require.NotEmpty(t, rules)
	for _, rule := range rules {
		names = append(names, rule.Alert)
	}
	return names
}

func TestAlerts(t *testing.T) {
	run(t, "promtool", "check", "rules", "--lint-fatal", RulesFile)
	run(t, "promtool", "test", "rules", ruleTests)
}

func TestEachAlertIsSeenFiringAndQuiet(t *testing.T) {
	var file struct {
		Tests []struct {
			Cases []struct {
				AlertName string
				Expected  []any `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	require.NoError(t, read(ruleTests, &file))
	shown := map[bool]map[string]bool{true: {}, false: {}}
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			shown[len(c.Expected) > 0][c.AlertName] = true
		}
	}
	want := map[string]bool{}
	for _, name := range alertNames(t) {
		want[name] = true
	}
	require.Equal(t, want, shown[true], "alerts that a test shows firing")
	require.Equal(t, want, shown[false], "alerts that a test shows quiet")
}

func TestEachAlertIsDocumented(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "monitoring.md"))
	require.NoError(t, err)
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(Helm\\w+)` \\|").FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, row[1])
	}
	require.ElementsMatch(t, alertNames(t), documented)
}
