package render

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/helmoperator/helm-operator/internal/model"
)

// A child first sends an empty reply, to say that it has started. From then on the
// parent sends a job, and the child sends one reply that ends it. Before that the child
// may send any number of replies with a Lookup, and waits for a lookupAnswer to each.

// job asks a child to render a chart or, if Revision is nil, to check its values.
type job struct {
	// ChartKey names the chart among those that the child keeps.
	ChartKey string
	// Chart is an encoded chartData, or nil if the child has it already.
	Chart []byte
	// ForgetCharts makes the child drop the charts of earlier jobs.
	ForgetCharts bool

	// Inputs is an encoded inputs.
	Inputs   cbor.RawMessage
	Revision *revision
	// Documents holds, by URL, what the parent has fetched for the chart's schemas.
	Documents map[string]fetched
}

// inputs is the part of a job that copies of one release have in common.
type inputs struct {
	Helm   model.HelmVersion
	Values map[string]any
	// Defaults replaces the chart's own values, unless it is nil.
	Defaults      map[string]any
	PostRenderers []model.PostRenderer
}

// revision is the part of a job that belongs to one revision of one release.
type revision struct {
	Name, Namespace string
	Number          int
	IsInstall       bool
	Capabilities    Capabilities
	Variant         int
	Rendering       model.Rendering
}

// fetched is the text at a URL, or the reason why it could not be had.
type fetched struct {
	Text  []byte
	Error string
}

// reply is what a child sends.
type reply struct {
	Lookup *lookupQuery

	Result *Result
	Error  string
	// MissingDocuments lists the URLs that the check of values needs and was not given.
	MissingDocuments []string
	// Secrets is the content of the Secrets that the child has parsed. Error may quote it.
	Secrets []string
	// Warnings is what Helm has logged.
	Warnings []string
}

// lookupAnswer holds what a lookup found, which may be nil, or why it failed.
type lookupAnswer struct {
	Found map[string]any
	Error string
}

// Messages are in CBOR. Unlike JSON it tells an integer from a float, which templates
// print differently, and it carries strings that are not UTF-8. Keys are sorted so that
// equal inputs have equal bytes. The options are constant, so they cannot be refused.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	decoding, _ = cbor.DecOptions{
		IntDec:         cbor.IntDecConvertSignedOrFail,
		DefaultMapType: reflect.TypeFor[map[string]any](),
		UTF8:           cbor.UTF8DecodeInvalid,
		// The parsers of YAML and JSON allow a depth of 10,000.
		MaxNestedLevels:  math.MaxUint16,
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
	}.DecMode()
)

var errMessageTooLarge = errors.New("the message is too large")

// send writes a message with its length in front.
func send(to io.Writer, message any) error {
	encoded, err := encoding.Marshal(message)
	if err != nil {
		return err
	}
	frame := net.Buffers{binary.BigEndian.AppendUint64(nil, uint64(len(encoded))), encoded}
	_, err = frame.WriteTo(to)
	return err
}

// receive reads one message, still encoded, of at most limit bytes.
func receive(from io.Reader, limit uint64) ([]byte, error) {
	var size uint64
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > limit {
		return nil, errMessageTooLarge
	}
	encoded := make([]byte, size)
	_, err := io.ReadFull(from, encoded)
	return encoded, err
}
