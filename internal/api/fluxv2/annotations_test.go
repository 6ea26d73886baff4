package fluxv2

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestAnnotationsStandInForFields(t *testing.T) {
	def := &model.Def{Ref: RefOf(types.NamespacedName{Namespace: "shop", Name: "web"})}
	require.Empty(t, readAnnotations(def, map[string]string{
		DependsOnAnnotation:         "- name: db\r\n- {name: cache, soak: 1m}\r\n- selector: {matchLabels: {stage: canary}}\r\n  namespace: test\r\n",
		HealthAnnotation:            "enable: true\n",
		RecreateImmutableAnnotation: "True",
		RollbackToAnnotation:        " 12\n",
	}))
	require.Equal(t, "[shop/db shop/cache]", fmt.Sprint(def.DependsOn))
	require.Equal(t, "[HelmRelease shop/cache HelmReleases with the labels stage=canary in namespace test]", fmt.Sprint(def.EarlierStages))
	require.Equal(t, []any{time.Minute, true, true, 12}, []any{def.EarlierStages[0].Soak, *def.WatchHealth, def.Upgrade.RecreateImmutable, def.RollbackTo})
}

func TestABadAnnotationIsNamed(t *testing.T) {
	for _, row := range [][3]string{
		{DependsOnAnnotation, "", "is empty"},
		{DependsOnAnnotation, "db", "is not a list"},
		{DependsOnAnnotation, "[{selector: {stage: canary}}]", `unknown field "stage"`},
		{DependsOnAnnotation, "[{name: db}, {}]", "[1]: give either a name or a selector"},
		{DependsOnAnnotation, "[{name: data/db}]", "give name and namespace apart"},
		{DependsOnAnnotation, "[{name: db, soak: 30}]", "soak is a number"},
		{DependsOnAnnotation, "[{selector: {matchLabels: {v: 1.10}}}]", "put it in quotes"},
		{DependsOnAnnotation, "[{name: db, soak: -1m}]", `soak: "-1m"`},
		{DependsOnAnnotation, "[{name: db, soak: 2000000h}]", "up to a year"},
		{HealthAnnotation, "true", "{enable: true}"},
		{HealthAnnotation, "{enabled: true}", "{enable: true}"},
		{RecreateImmutableAnnotation, "always", `is "always"`},
		{RollbackToAnnotation, "0", `is "0"`},
		{RollbackToAnnotation, "v3", `is "v3"`},
	} {
		problems := readAnnotations(&model.Def{Ref: model.Ref{Namespace: "shop"}}, map[string]string{row[0]: row[1]})
		require.Len(t, problems, 1, row)
		require.ErrorContains(t, problems[0].Err, "the annotation "+row[0], row)
		require.ErrorContains(t, problems[0].Err, row[2], row)
	}
}
