package render

import (
	"bytes"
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

// checkValues does Helm's check of values against values.schema.json. Helm's own would
// follow a $ref to the operator's files, and to any address. If the schemas refer to
// URLs that are not among the documents, it returns those and no verdict.
func checkValues(processed processedChart, values map[string]any, documents map[string]fetched) (missing []string, err error) {
	enabled, err := processed.stored()
	if err != nil {
		return nil, err
	}
	effective, err := processed.coalesce(values)
	if err != nil {
		return nil, err
	}
	loader := &schemaLoader{documents: documents}
	err = checkAgainstSchemas(enabled, effective, loader)
	if len(loader.missing) > 0 {
		return loader.missing, nil
	}
	return nil, err
}

func checkAgainstSchemas(c *chart.Chart, values map[string]any, loader *schemaLoader) error {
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

func checkAgainstSchema(text []byte, values map[string]any, loader *schemaLoader) error {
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

var errNotHTTP = errors.New("a schema may refer only to itself and to http(s) URLs")

// schemaLoader resolves a $ref from what the parent has fetched, and notes what it lacks.
type schemaLoader struct {
	documents map[string]fetched
	missing   []string
}

func (l *schemaLoader) Load(location string) (any, error) {
	document, isFetched := l.documents[location]
	switch {
	case strings.HasPrefix(location, "urn:"):
		// As in Helm, a name that cannot be resolved allows anything.
		return true, nil
	case !strings.HasPrefix(location, "http"):
		return nil, errNotHTTP
	case !isFetched:
		// Going on with a schema that allows anything finds more of the missing ones at once.
		l.missing = append(l.missing, location)
		return true, nil
	case document.Error != "":
		return nil, errors.New(document.Error)
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(document.Text))
}
