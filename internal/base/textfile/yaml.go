package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// DecodeYAML reads one document as strictly as the API server would. It refuses an unknown field, a
// second document, and a number or a boolean where text is wanted, since 1.10 or 007 would come out changed.
func DecodeYAML(content []byte, into any) error {
	var only []byte
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return decodeJSON(only, into)
		}
		converted, convertErr := yaml.YAMLToJSONStrict(document)
		switch err := cmp.Or(err, convertErr); {
		case err != nil:
			return err
		case string(converted) == "null":
		case only != nil:
			return errors.New("it has more than one YAML document: join them")
		default:
			only = converted
		}
	}
}

func decodeJSON(content []byte, into any) error {
	if content == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Type.Kind() == reflect.String {
		return fmt.Errorf("%s is a %s, and has to be text: put it in quotes", mismatch.Field, mismatch.Value)
	}
	return err
}
