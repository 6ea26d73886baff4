package chartrepo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// splitJSON cuts an index that `helm repo index --json` wrote into its entries.
func splitJSON(source io.Reader, visit entryFunc) error {
	s := &jsonSplitter{source: source}
	s.decoder = json.NewDecoder(s)
	// A version such as 1.10 that lacks its quotes must keep its last digit.
	s.decoder.UseNumber()
	found := false
	err := s.eachValue(func(key string) error {
		if key != "entries" {
			return s.decoder.Decode(new(json.RawMessage))
		}
		found = true
		return s.eachValue(func(chart string) error {
			return s.eachValue(func(string) error { return s.cutEntry(chart, visit) })
		})
	})
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled || (err == nil && !found) {
		return errNoIndex
	}
	return err
}

type jsonSplitter struct {
	source  io.Reader
	decoder *json.Decoder
	// valueSize counts the bytes that were read since the current value began.
	valueSize int
}

// Read feeds the decoder, which holds each value in memory, and so fails on a value
// that is far above maxEntrySize. The margin is for what the decoder reads ahead.
func (s *jsonSplitter) Read(p []byte) (int, error) {
	n, err := s.source.Read(p)
	s.valueSize += n
	if s.valueSize > 4*maxEntrySize {
		return 0, fmt.Errorf("one of its entries is larger than the limit of %d MiB", maxEntrySize>>20)
	}
	return n, err
}

func (s *jsonSplitter) cutEntry(chart string, visit entryFunc) error {
	var needed struct {
		Version any `json:"version"`
		URLs    any `json:"urls"`
		Digest  any `json:"digest"`
	}
	err := s.decoder.Decode(&needed)
	if _, notAnObject := errors.AsType[*json.UnmarshalTypeError](err); notAnObject {
		return visit(chart, nil)
	} else if err != nil {
		return err
	}
	text, _ := json.Marshal(needed) // It was decoded from JSON.
	return visit(chart, text)
}

// eachValue calls visit before every value of the next object or array, and visit must
// consume that value. If the next value is a scalar, it is skipped.
func (s *jsonSplitter) eachValue(visit func(key string) error) error {
	opening, err := s.decoder.Token()
	if _, nested := opening.(json.Delim); err != nil || !nested {
		return err
	}
	for s.decoder.More() {
		s.valueSize = 0
		var key json.Token
		if opening == json.Delim('{') {
			key, err = s.decoder.Token()
			if err != nil {
				return err
			}
		}
		name, _ := key.(string)
		if err := visit(name); err != nil {
			return err
		}
	}
	_, err = s.decoder.Token()
	return err
}
