package parity

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/test/rig"
)

// The tests of this file need no cluster. They check the checker.

func TestRulesAreTheRowsOfTheTable(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "parity.md"))
	require.NoError(t, err)
	var rows, names []string
	for _, match := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllSubmatch(page, -1) {
		rows = append(rows, string(match[1]))
	}
	for _, r := range rules {
		names = append(names, r.name)
	}
	require.Equal(t, names, rows)

	files, err := filepath.Glob(filepath.Join(rig.Root(), "test", "e2e", "*_test.go"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?m)^\\| `(Test\\w+)` \\|").FindAllSubmatch(page, -1) {
		require.True(t, slices.ContainsFunc(files, func(file string) bool {
			source, err := os.ReadFile(file)
			return err == nil && strings.Contains(string(source), "func "+string(match[1])+"(")
		}), "no test is named %s", match[1])
	}
}

func TestSeedDecidesTheSequence(t *testing.T) {
	require.Equal(t, generate(7), generate(7))
	require.NotEqual(t, generate(7), generate(8))
}

// A change to the generator must not make a case vanish unnoticed.
func TestGeneratorCoversItsGround(t *testing.T) {
	var story string
	for seed := range uint64(300) {
		story += fmt.Sprintln(generate(seed))
	}
	for _, words := range append(append([]string{
		"with Helm's marks", "weight -5", ", keep", "in crds/", "Definition gadgets.TWIN.example.com in templates/", "add Gadget", "charts/sub/",
		"other/", "changes its kind", "becomes a hook", "stops being a hook", "refuses to write", "refuses to delete", "which the cluster refuses",
		"immutable", "which fails", "roll back", "with force", "reusing values", "only the values", "patch ", "create ConfigMap", "uninstall",
	}, hookEvents...), deletePolicies...) {
		require.Regexp(t, regexp.QuoteMeta(words), story)
	}
}

var (
	claim  = objectID{kindClaim, placeholder, "data"}
	server = objectID{"Deployment", placeholder, "web"}
	widget = objectID{kindWidget, placeholder, "part"}
)

// sampleObjects are those of the sample release, by their YAML.
var sampleObjects = map[objectID]string{
	claim:  `{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: standard}}`,
	server: `{kind: Deployment, metadata: {name: web}, spec: {env: [{name: A, value: a}, {name: B, value: b}]}}`,
	widget: `{kind: Widget, metadata: {name: part}, spec: {size: 1, caBundle: ""}}`,
}

func sampleObject(t *testing.T, text string) *object {
	var content tree
	require.NoError(t, yaml.Unmarshal([]byte(text), &content))
	o := newObject(content)
	o.uid = "first"
	return o
}

// sampleState has the sample's objects, and a revision for each status.
func sampleState(t *testing.T, statuses ...string) state {
	s, manifest := state{objects: map[objectID]*object{}}, ""
	for _, id := range []objectID{claim, server, widget} {
		s.objects[id] = sampleObject(t, sampleObjects[id])
		manifest += "---\n" + sampleObjects[id] + "\n"
	}
	for i, status := range statuses {
		r, err := parseRecord(toJSON(tree{"version": i + 1, "info": tree{"status": status}, "chart": tree{}, "manifest": manifest}))
		require.NoError(t, err)
		s.records = append(s.records, r)
	}
	return s
}

// sampleUpgrade went well, and alike, in both twins.
func sampleUpgrade(t *testing.T) *comparison {
	upgrade := func() outcome {
		return outcome{before: sampleState(t, "deployed"), after: sampleState(t, "superseded", "deployed")}
	}
	return &comparison{step: step{action: release}, helm: upgrade(), operator: upgrade()}
}

func unexplained(c *comparison) (texts []string) {
	_, differences := c.explain(c.differences())
	for _, d := range differences {
		texts = append(texts, d.String())
	}
	return texts
}

func TestComparisonReportsFaults(t *testing.T) {
	require.Empty(t, sampleUpgrade(t).differences())
	hooks := func(names ...string) (writes []write) {
		for _, name := range names {
			writes = append(writes, write{operation: admissionv1.Create, id: objectID{"Job", placeholder, name}, hook: true})
		}
		return writes
	}
	for want, fault := range map[string]func(c *comparison){
		"PersistentVolumeClaim data: presence: Helm: present; operator: absent": func(c *comparison) { delete(c.operator.after.objects, claim) },
		"PersistentVolumeClaim data: presence: Helm: absent; operator: present": func(c *comparison) { delete(c.helm.after.objects, claim) },
		"PersistentVolumeClaim data: UID: Helm: kept; operator: replaced":       func(c *comparison) { c.operator.after.objects[claim].uid = "second" },
		`Deployment web: field spec.env[B].value: Helm: "b"; operator: absent`: func(c *comparison) {
			delete(c.operator.after.objects[server].fields, "spec.env[B].value")
		},
		"Deployment web: order of spec.env: Helm: [A B]; operator: [B A]": func(c *comparison) {
			c.operator.after.objects[server].lists["spec.env"] = []string{"B", "A"}
		},
		`Widget part: field spec.caBundle: Helm: "filled"; operator: ""`: func(c *comparison) { c.helm.after.objects[widget].fields["spec.caBundle"] = `"filled"` },
		"Widget part: field spec.size: Helm: 1; operator: 3":             func(c *comparison) { c.operator.after.objects[widget].fields["spec.size"] = "3" },
		"hooks that ran: Helm: [Job a Job b]; operator: [Job b Job a]": func(c *comparison) {
			c.helm.writes, c.operator.writes = hooks("a", "b"), hooks("b", "a")
		},
		"result: Helm: succeeded; operator: failed":                   func(c *comparison) { c.operator.failure = "no" },
		"record 1 status: Helm: superseded; operator: absent":         func(c *comparison) { c.operator.after.records = c.operator.after.records[1:] },
		`record 2 values: Helm: null; operator: {"greeting":"other"}`: func(c *comparison) { c.operator.after.records[1].Config = tree{"greeting": "other"} },
	} {
		c := sampleUpgrade(t)
		fault(c)
		require.Equal(t, []string{want}, unexplained(c))
	}
}

// Some rules explain a whole step, because Helm gave up on it. They must not
// excuse a loss in that step.
func TestRuleForAWholeStepStillReportsALoss(t *testing.T) {
	stoppedHelm := func() *comparison {
		c := sampleUpgrade(t)
		c.step.chart.resources = []resource{{objectID: gadgetCRD}}
		c.helm.after, c.helm.failure = c.helm.before, `no matches for kind "Gadget"`
		return c
	}
	c := stoppedHelm()
	used, _ := c.explain(c.differences())
	require.Equal(t, []string{"crd-with-resources"}, used)
	require.Empty(t, unexplained(c))

	delete(c.operator.after.objects, claim)
	require.Equal(t, []string{"PersistentVolumeClaim data: presence: Helm: present; operator: absent"}, unexplained(c))

	c = stoppedHelm()
	c.operator.after.objects[claim].uid = "second"
	require.Equal(t, []string{"PersistentVolumeClaim data: UID: Helm: kept; operator: replaced"}, unexplained(c))

	c = stoppedHelm()
	c.helm.before.objects[server].fields["spec.outside"], c.operator.before.objects[server].fields["spec.outside"] = "1", "1"
	require.Equal(t, []string{"Deployment web: field spec.outside: Helm: 1; operator: absent"}, unexplained(c))
}

// After a failed attempt the operator may remove leftovers, but nothing that the chart still has.
func TestLeftoverRulesSpareWhatIsWanted(t *testing.T) {
	upgrade := func() outcome {
		return outcome{before: sampleState(t, "deployed", "failed"), after: sampleState(t, "superseded", "failed", "deployed")}
	}
	c := &comparison{step: step{action: release}, helm: upgrade(), operator: upgrade()}
	delete(c.operator.after.objects, claim)
	require.Len(t, unexplained(c), 1)

	delete(c.operator.after.records[2].manifest, claim)
	require.Empty(t, unexplained(c))

	c.helm.after.objects[claim].fields[annotationPath(keepAnnotation)] = `"keep"`
	require.Len(t, unexplained(c), 1)
}

func TestLeftoverRulesSpareAClaimThatHelmLeaves(t *testing.T) {
	upgrade := func() outcome {
		o := outcome{before: sampleState(t, "deployed", "failed"), after: sampleState(t, "superseded", "failed", "deployed")}
		// Only the failed attempt had these two.
		for _, r := range []*record{o.before.records[0], o.after.records[0], o.after.records[2]} {
			delete(r.manifest, claim)
			delete(r.manifest, server)
		}
		return o
	}
	c := &comparison{step: step{action: release}, helm: upgrade(), operator: upgrade()}
	delete(c.operator.after.objects, claim)
	delete(c.operator.after.objects, server)
	require.Equal(t, []string{"PersistentVolumeClaim data: presence: Helm: present; operator: absent"}, unexplained(c))
}

// The operator may keep what a rollback deletes in Helm, but only if it was there before any attempt had it.
func TestRollbackMayKeepOnlyWhatWasFoundInPlace(t *testing.T) {
	for _, wasDeployed := range []bool{false, true} {
		rollBack := func() outcome {
			o := outcome{before: sampleState(t, "deployed"), after: sampleState(t, "superseded", "failed", "deployed")}
			for _, live := range []*object{o.before.objects[claim], o.after.objects[claim]} {
				live.fields[annotationPath("meta.helm.sh/release-name")] = `"web"`
			}
			if !wasDeployed {
				for _, r := range []*record{o.before.records[0], o.after.records[0], o.after.records[2]} {
					delete(r.manifest, claim)
				}
			}
			return o
		}
		c := &comparison{step: step{action: release}, helm: rollBack(), operator: rollBack()}
		delete(c.helm.after.objects, claim)
		require.Len(t, unexplained(c), 1)

		c.outsiders = sets.New(c.operator.outsideRelease()...)
		require.Equal(t, wasDeployed, len(unexplained(c)) == 1)
	}
}
