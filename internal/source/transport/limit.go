package transport

import (
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Limit is http.MaxBytesReader with an error that names the limit. The standard one
// speaks of a request's body, which would mislead in the status of a HelmRelease.
func Limit(source io.Reader, limit int64) io.Reader {
	return limited{http.MaxBytesReader(nil, io.NopCloser(source), limit)}
}

type limited struct{ source io.Reader }

func (l limited) Read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	if exceeded, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = tooLarge(exceeded.Limit)
	}
	return n, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}
