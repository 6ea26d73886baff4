package render

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

func TestAChartWithoutASchemaNeedsNoChild(t *testing.T) {
	r := newRenderer(t, Options{})
	require.NoError(t, r.CheckValues(t.Context(), install(t, Input{Chart: notes("")}).Resolved))
	require.Empty(t, r.ordinary.idleChildren())
}

func TestValuesAreCheckedAgainstTheSchemaOfEachEnabledChart(t *testing.T) {
	shop := chartOf(files{
		"Chart.yaml":                   chartYAML("shop", "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]"),
		"values.yaml":                  "size: 1",
		"values.schema.json":           `{"required": ["size"], "properties": {"size": {"type": "integer"}}}`,
		"charts/db/Chart.yaml":         chartYAML("db", ""),
		"charts/db/values.schema.json": `{"required": ["user"]}`,
	})
	for _, helm := range bothHelms {
		check := func(values map[string]any) error {
			return shared.CheckValues(t.Context(), install(t, Input{Helm: helm, Chart: shop, Values: values}).Resolved)
		}
		assert.NoError(t, check(map[string]any{"db": map[string]any{"enabled": false}}))
		assert.EqualError(t, check(map[string]any{"size": "big"}),
			"values.schema.json of shop: at '/size': got string, want integer\nvalues.schema.json of db: at '': missing property 'user'")
	}
}

func TestTheParentFetchesWhatASchemaRefersTo(t *testing.T) {
	t.Parallel()
	var fetches []string
	r := newRenderer(t, Options{Fetch: func(_ context.Context, url string) ([]byte, error) {
		fetches = append(fetches, url)
		switch url {
		case "https://schemas.test/a":
			return []byte(`{"$defs": {"shop": {"$ref": "b"}}}`), nil
		case "https://schemas.test/b":
			return []byte(`{"required": ["size"]}`), nil
		case "https://schemas.test/slow":
			return nil, worker.ErrSuperseded
		}
		return nil, errors.New("404 Not Found")
	}})
	check := func(ref string) error {
		shop := chartOf(files{"values.schema.json": fmt.Sprintf(`{"$ref": %q}`, ref)})
		return r.CheckValues(t.Context(), install(t, Input{Chart: shop}).Resolved)
	}
	assert.ErrorContains(t, check("https://schemas.test/a#/$defs/shop"), "missing property 'size'")
	assert.ErrorContains(t, check("other.json"), "a schema may refer only to itself and to http(s) URLs")
	assert.NoError(t, check("urn:unknown"))
	assert.Equal(t, []string{"https://schemas.test/a", "https://schemas.test/b"}, fetches)

	assert.ErrorContains(t, check("https://schemas.test/absent"), `"https://schemas.test/absent": 404 Not Found`)
	assert.ErrorIs(t, check("https://schemas.test/slow"), worker.ErrSuperseded)
}
