package values

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlnodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
)

// Limits on one YAML file.
const (
	MaxSize  = 2 << 20
	maxDepth = 100
	// maxExpanded counts each alias as what it stands for, and each node as
	// nodeCost bytes more than its text.
	maxExpanded = 16 << 20
	nodeCost    = 32
)

// Parse reads a values file. Its errors give a line and never quote the file,
// which may be a Secret.
func Parse(data []byte) (map[string]any, error) {
	data = plainEscapes(textfile.Decode(data))
	if err := Check(data); err != nil {
		return nil, err
	}
	var parsed map[string]any
	if yaml.Unmarshal(data, &parsed) != nil {
		return nil, errors.New("it holds something that values cannot: check for an empty key, and that each merge key (<<) has a map")
	}
	return parsed, nil
}

// Check makes sure that text is a YAML map, or empty, and within the limits.
func Check(text []byte) error {
	if len(text) > MaxSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	if err := checkEncoding(text); err != nil {
		return err
	}
	var document yamlnodes.Node
	if err := yamlnodes.Unmarshal(text, &document); err != nil {
		return syntaxError(err, text)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return nil
	}
	root, budget := document.Content[0], maxExpanded
	if root.Kind != yamlnodes.MappingNode {
		return fmt.Errorf("line %d: expected a map of \"key: value\" lines", root.Line)
	}
	return checkNode(root, 0, &budget)
}

// Documents parses a stream of YAML documents, each within the limits. With an
// error come the documents before it.
func Documents(text []byte) (roots []*yamlnodes.Node, err error) {
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	decoder := yamlnodes.NewDecoder(bytes.NewReader(plainEscapes(text)))
	for {
		var document yamlnodes.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, syntaxError(err, text)
		}
		budget := maxExpanded
		if err := checkNode(&document, 0, &budget); err != nil {
			return roots, err
		}
		roots = append(roots, document.Content...)
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// plainEscapes rewrites the strings of a JSON file without the escapes that the YAML parser
// refuses, and keeps every line in its place. Python, for one, writes an emoji as a pair
// of surrogates, and PHP puts a backslash before each slash. Other text is returned as it is.
func plainEscapes(text []byte) []byte {
	if len(text) > MaxSize || !utf8.Valid(text) || !json.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(quoted []byte) []byte {
		if !bytes.ContainsRune(quoted, '\\') {
			return quoted
		}
		var decoded string
		_ = json.Unmarshal(quoted, &decoded) // The whole text is valid.
		// YAML reads all of Go's escapes.
		return []byte(strconv.Quote(decoded))
	})
}

// CheckDepth holds decoded values to the limit on nesting.
func CheckDepth(tree any) error {
	if depthOf(tree) > maxDepth {
		return fmt.Errorf("nested more than %d levels deep", maxDepth)
	}
	return nil
}

func depthOf(tree any) (depth int) {
	children, _ := tree.([]any)
	if fields, ok := tree.(map[string]any); ok {
		children = slices.Collect(maps.Values(fields))
	}
	for _, child := range children {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}

func checkEncoding(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' }) {
			return fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", number)
		}
	}
	return nil
}

var (
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	tabIndent     = regexp.MustCompile(`(?m)^\t`)
)

// syntaxError gives the parser's message a line and a hint. Those messages quote nothing
// from the file, except the one about an unknown anchor, which is therefore replaced.
func syntaxError(err error, text []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+match[1]))
		return fmt.Errorf("line %d: a value that starts with * is an alias: put it in quotes", bytes.Count(before, []byte("\n"))+1)
	}
	if !strings.HasPrefix(message, "line ") {
		message = "line 1: " + message
	}
	if strings.Contains(message, "did not find expected") {
		// For these the parser gives the line at which the enclosing block begins.
		message = "at or after " + message
	}
	return errors.New(message + hint(text))
}

// hint names common causes that are hard to see, and that the parser's message does not name.
func hint(text []byte) string {
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
		return " (remove the Markdown fence around the file)"
	case bytes.Contains(text, []byte(":\u00a0")):
		return " (the file has a no-break space after a colon)"
	case tabIndent.Match(text):
		return " (the file is indented with tabs: use spaces)"
	}
	return ""
}

func checkNode(node *yamlnodes.Node, depth int, budget *int) error {
	if depth > maxDepth {
		return fmt.Errorf("line %d: nested more than %d levels deep", node.Line, maxDepth)
	}
	*budget -= nodeCost + len(node.Value)
	if *budget < 0 {
		return fmt.Errorf("line %d: with its aliases written out, the file passes the limit of %d MiB", node.Line, maxExpanded>>20)
	}
	if node.Kind == yamlnodes.AliasNode {
		return checkNode(node.Alias, depth, budget)
	}
	if !readable(node) {
		return fmt.Errorf("line %d: this value cannot be read: put it in quotes, without a !! tag", node.Line)
	}
	for i, child := range node.Content {
		if isKey := node.Kind == yamlnodes.MappingNode && i%2 == 0; isKey && len(child.Content) > 0 {
			return fmt.Errorf("line %d: a map or list cannot be a key: put a value that starts with {{ in quotes", child.Line)
		}
		if err := checkNode(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

// readable is false for a scalar that does not fit its tag, and for the numbers
// that JSON lacks.
func readable(node *yamlnodes.Node) bool {
	if node.Kind != yamlnodes.ScalarNode || (node.Style&yamlnodes.TaggedStyle == 0 && node.Tag != "!!float") {
		return true
	}
	var value any
	err := node.Decode(&value)
	number, _ := value.(float64)
	return err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
}
