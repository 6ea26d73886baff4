package render

import (
	"context"
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// These bound what is fetched for the schemas of one chart.
const (
	maxDocuments     = 200
	maxDocumentBytes = 32 << 20
)

// CheckValues checks the values against the values.schema.json of each enabled chart.
//
// The job is repeated until it has every document that the schemas refer to. They are
// fetched in between, so that a slow server holds no child.
func (r *Renderer) CheckValues(ctx context.Context, resolved *Resolved) error {
	if !hasSchema(resolved.Chart) {
		return nil
	}
	t, err := newTask(resolved, nil, nil)
	if err != nil {
		return err
	}
	t.Documents = map[string]fetched{}
	for {
		answer, err := r.do(ctx, t)
		if err != nil || len(answer.MissingDocuments) == 0 {
			return err
		}
		for _, url := range answer.MissingDocuments {
			if err := r.fetch(ctx, url, t.Documents); err != nil {
				return fmt.Errorf("values.schema.json of %s: %w", resolved.Chart.Name(), err)
			}
		}
	}
}

// fetch adds a document, or the reason why it cannot be had, for the child to report.
func (r *Renderer) fetch(ctx context.Context, url string, documents map[string]fetched) error {
	if _, isFetched := documents[url]; isFetched {
		return nil
	}
	text, err := []byte(nil), errNotHTTP
	if r.options.Fetch != nil {
		text, err = r.options.Fetch(ctx, url)
	}
	switch {
	case err == nil:
		documents[url] = fetched{Text: text}
	case ctx.Err() != nil, errors.Is(err, worker.ErrInterrupted):
		return errors.Join(err, ctx.Err())
	default:
		documents[url] = fetched{Error: err.Error()}
	}
	size := 0
	for _, document := range documents {
		size += len(document.Text)
	}
	if len(documents) > maxDocuments || size > maxDocumentBytes {
		return fmt.Errorf("it refers to more than %d documents or %d MiB: copy what it needs into the chart", maxDocuments, maxDocumentBytes>>20)
	}
	return nil
}
