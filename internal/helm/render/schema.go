package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
)

// schemaURL is where Helm pretends that a chart's schema is.
const schemaURL = "file:///values.schema.json"

func hasSchema(c *chart.Chart) bool {
	return c.Schema != nil || slices.ContainsFunc(c.Dependencies(), hasSchema)
}

func checkAgainstSchemas(c *chart.Chart, values map[string]any, loader schemaLoader) error {
	var failures []error
	if c.Schema != nil {
		if err := checkAgainstSchema(c.Schema, values, loader); err != nil {
			failures = append(failures, fmt.Errorf("values.schema.json of %s: %w", c.Name(), err))
		}
	}
	subcharts := slices.SortedFunc(slices.Values(c.Dependencies()), func(a, b *chart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, subchart := range subcharts {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			failures = append(failures, checkAgainstSchemas(subchart, own, loader))
		}
	}
	return errors.Join(failures...)
}

func checkAgainstSchema(text []byte, values map[string]any, loader schemaLoader) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	if err := schema.Validate(values); err != nil {
		// The first line says nothing, and the rest come in no fixed order.
		lines := strings.Split(err.Error(), "\n")[1:]
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, " -")
		}
		slices.Sort(lines)
		return errors.New(strings.Join(lines, "; "))
	}
	return nil
}

type schemaLoader struct {
	ctx   context.Context
	fetch func(context.Context, string) ([]byte, error)
}

func (l schemaLoader) Load(location string) (any, error) {
	if strings.HasPrefix(location, "urn:") {
		// As in Helm, a name that cannot be resolved allows anything.
		return true, nil
	}
	if !strings.HasPrefix(location, "http") || l.fetch == nil {
		return nil, errors.New("a schema may refer only to itself and to http(s) URLs")
	}
	text, err := l.fetch(l.ctx, location)
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}
