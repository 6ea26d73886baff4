package cli

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

func upgradeOf(name, diff string) view.Planned {
	return view.Planned{Forecast: &chartsync.Forecast{HelmRelease: "shop/" + name, Release: "shop/" + name, Plan: release.Plan{
		Action: "upgrade", Objects: []release.ObjectChange{{Verb: release.Modify, Kind: "ConfigMap", Namespace: "shop", Name: name, Diff: diff}},
	}}}
}

func TestMarkdownKeepsItsLimitAndItsRiskiestRelease(t *testing.T) {
	const hostile = "``````\n# heading <img src=x> [a](b) é"
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := &report{fold: true, warnings: []string{strings.Repeat(hostile, random.IntN(40))}}
		for i := range 1 + random.IntN(200) {
			each := upgradeOf(fmt.Sprint("web-", i), strings.Repeat(fmt.Sprintf("+%d %s\n", random.Int(), hostile), 1+random.IntN(1+i*i%30)))
			each.Forecast.Restarts, each.Forecast.Notes = []string{hostile}, []string{hostile}
			r.planned = append(r.planned, each)
		}
		doomed := upgradeOf("db", "-kind: PersistentVolumeClaim\n")
		doomed.Forecast.Objects[0].Verb, doomed.Forecast.Objects[0].Kind = release.Delete, "PersistentVolumeClaim"
		r.planned = append(r.planned, doomed)

		limit := leastMaxBytes + random.IntN(defaultMaxBytes)*random.IntN(2)
		text := printed(func(to *screen) { printMarkdown(to, r, limit) })
		whole := printed(func(to *screen) { printMarkdown(to, r, 0) })
		require.LessOrEqual(t, len(text), limit, seed)
		require.Contains(t, text, "PersistentVolumeClaim shop/db, with its data", seed)
		require.Contains(t, text, "-kind: PersistentVolumeClaim", seed)
		require.Equal(t, strings.Count(text, "# change ") < len(r.planned)-1 || strings.Contains(text, "more lines\n```````\n\n### Cut"), strings.Contains(text, "### Cut to stay within"), seed)
		require.NotContains(t, whole, "### Cut", seed)
		blackfriday.New(blackfriday.WithExtensions(blackfriday.CommonExtensions)).Parse([]byte(text)).Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
			if node.Type != blackfriday.CodeBlock {
				require.NotContains(t, string(node.Literal), "img", seed)
				require.NotContains(t, []blackfriday.NodeType{blackfriday.Link, blackfriday.HTMLSpan, blackfriday.HTMLBlock}, node.Type, seed)
			}
			return blackfriday.GoToNext
		})
	}
}

func TestOnlyEqualDiffsAreGrouped(t *testing.T) {
	r := &report{fold: true, planned: []view.Planned{
		upgradeOf("a", "@@ -1 +1 @@\n replicas: 1\n-url: a.old\n+url: a.new\n"), upgradeOf("b", "@@ -7 +7 @@\n replicas: 2\n-url: b.old\n+url: b.new\n"),
		upgradeOf("other-value", "-url: other-value.old\n+url: elsewhere\n"), upgradeOf("other-field", "-url: other-field.old\n+url: other-field.new\n"),
		upgradeOf("noted", "-url: noted.old\n+url: noted.new\n"),
		upgradeOf("x", "-url: old\n+url: x.new\n"), upgradeOf("y", "-url: old\n+url: y.new\n"),
	}}
	r.planned[3].Forecast.Objects[0].Fields, r.planned[4].Forecast.Notes = ".data.other.url", []string{"a note"}
	text := printed(func(to *screen) { printReport(to, r, func(view.Planned) {}) })
	require.Contains(t, text, "shop/a and 1 more: upgrade, 1 to change\n  also     shop/b\n")
	require.Contains(t, text, "# change ConfigMap shop/noted: as for ConfigMap shop/a\n")
	require.Equal(t, 5, strings.Count(text, "+url: "))
	r.fold = false
	require.Equal(t, 7, strings.Count(printed(func(to *screen) { printReport(to, r, func(view.Planned) {}) }), "+url: "))
}
