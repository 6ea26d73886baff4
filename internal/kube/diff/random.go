package diff

import (
	"encoding/base64"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// This file is for two renders that are compared with each other. A template may print a random
// text or the time, which would show as a change in every diff. A second render of each side tells those fields.

// Random stands for the part of a field that differs between two renders of the same inputs.
// It is too short to be taken for a secret where it stands in one.
const Random = "(any)"

// Sample is one object from two renders of the same inputs. It is zero for a side that lacks the object.
type Sample struct{ First, Second *unstructured.Unstructured }

// Samples pairs the objects of two renders. If those do not line up, the second is not used.
func Samples(first, second []*unstructured.Unstructured) (samples []Sample) {
	for i, object := range first {
		sample := Sample{object, object}
		if len(first) == len(second) && second[i].GetKind() == object.GetKind() {
			sample.Second = second[i]
		}
		samples = append(samples, sample)
	}
	return samples
}

// ID is the same on both sides even if the name is random.
func (s Sample) ID() manifest.ID {
	id := manifest.IDOf(s.First)
	id.Name = withoutRandomText(id.Name, s.Second.GetName())
	return id
}

// Varies reports whether the object has a random field.
func (s Sample) Varies() bool { return !reflect.DeepEqual(s.First, s.Second) }

// WithoutRandom returns the two sides of an object with Random in place of what varies. A zero Sample gives nil.
func WithoutRandom(before, after Sample) (a, b *unstructured.Unstructured) {
	steady := func(own, other Sample, isBefore bool) *unstructured.Unstructured {
		if own.First == nil {
			return nil
		}
		field := pair{own.content(), other.content(), isBefore, manifest.IDOf(own.First).Kind == manifest.Secret}
		return &unstructured.Unstructured{Object: field.steady().(map[string]any)}
	}
	return steady(before, after, true), steady(after, before, false)
}

func (s Sample) content() (both [2]any) {
	if s.First == nil {
		return both
	}
	for i, object := range []*unstructured.Unstructured{s.First.DeepCopy(), s.Second.DeepCopy()} {
		manifest.FoldStringData(object)
		both[i] = object.Object
	}
	return both
}

// pair is one field in the two renders of one side, and in those of the other side.
type pair struct {
	own, other         [2]any
	isBefore, inSecret bool
}

func (p pair) below(child func(any) any) pair {
	p.own, p.other = [2]any{child(p.own[0]), child(p.own[1])}, [2]any{child(p.other[0]), child(p.other[1])}
	return p
}

func (p pair) steady() any {
	switch node := p.own[0].(type) {
	case map[string]any:
		result := map[string]any{}
		for key := range node {
			result[key] = p.below(func(parent any) any { return manifest.Field(parent, key) }).steady()
		}
		return result
	case []any:
		result := make([]any, len(node))
		for i := range node {
			result[i] = p.below(func(parent any) any {
				if list, _ := parent.([]any); i < len(list) {
					return list[i]
				}
				return nil
			}).steady()
		}
		return result
	}
	return p.steadyLeaf()
}

func (p pair) steadyLeaf() any {
	same := reflect.DeepEqual
	// The clock may have moved on between the renders of only one side. The sides then share a value.
	if !same(p.own[0], p.own[1]) || !same(p.other[0], p.other[1]) {
		before, after := p.own, p.other
		if !p.isBefore {
			before, after = after, before
		}
		for _, value := range after {
			if value != nil && (same(value, before[0]) || same(value, before[1])) {
				return value
			}
		}
	}
	first, isText := p.own[0].(string)
	second, _ := p.own[1].(string)
	switch {
	case same(p.own[0], p.own[1]):
		return p.own[0]
	case !isText:
		return Random
	}
	plainFirst, firstErr := base64.StdEncoding.DecodeString(first)
	plainSecond, secondErr := base64.StdEncoding.DecodeString(second)
	if p.inSecret && firstErr == nil && secondErr == nil {
		return base64.StdEncoding.EncodeToString([]byte(withoutRandomText(string(plainFirst), string(plainSecond))))
	}
	return withoutRandomText(first, second)
}

// withoutRandomText keeps the lines and words that two texts share, so that a real change beside a random word still shows.
func withoutRandomText(first, second string) string {
	lines, others := strings.Split(first, "\n"), strings.Split(second, "\n")
	if len(lines) != len(others) {
		return withoutMiddle(first, second)
	}
	for i := range lines {
		lines[i] = withoutMiddle(lines[i], others[i])
	}
	return strings.Join(lines, "\n")
}

// withoutMiddle replaces the words from the first difference to the last. A difference is widened to
// whole words, since two random ones may begin or end alike by chance.
func withoutMiddle(first, second string) string {
	if first == second {
		return first
	}
	// A random word may hold the signs of wordStarts, but what comes before one of them in both texts is kept.
	const (
		wordEnds   = " \t\n\"',;@"
		wordStarts = wordEnds + ":=-"
	)
	shortest, start, end := min(len(first), len(second)), 0, 0
	for start < shortest && first[start] == second[start] {
		start++
	}
	for end < shortest-start && first[len(first)-1-end] == second[len(second)-1-end] {
		end++
	}
	prefix, suffix := first[:start], first[len(first)-end:]
	prefix = prefix[:strings.LastIndexAny(prefix, wordStarts)+1]
	if at := strings.IndexAny(suffix, wordEnds); at >= 0 {
		return trimTime(prefix) + Random + suffix[at:]
	}
	return trimTime(prefix) + Random
}

// trimTime also takes off the hours and minutes before seconds that differ, which on the other side may be the ones that do.
func trimTime(prefix string) string {
	if strings.HasSuffix(prefix, ":") {
		if trimmed := strings.TrimRight(prefix, "0123456789:"); len(prefix)-len(trimmed) >= len("00:") {
			return trimmed
		}
	}
	return prefix
}
