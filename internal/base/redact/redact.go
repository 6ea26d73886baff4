package redact

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Mask stands in for a secret.
const Mask = "***"

// shortestSecret spares words like "true" and "app": masking them everywhere
// would hide little and make every message unreadable.
const shortestSecret = 6

// Secrets collects the secrets that one reconciliation has handled.
type Secrets struct {
	mu    sync.Mutex
	known map[string]struct{}
	// words are masked only after a sensitive key, where their pattern finds them.
	words map[string]*regexp.Regexp
}

type secretsKey struct{}

// Attach returns a context that carries a new, empty collection.
func Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, secretsKey{}, &Secrets{})
}

// From returns the context's collection. If it has none, it returns a new one that
// nothing else sees.
func From(ctx context.Context) *Secrets {
	if secrets, ok := ctx.Value(secretsKey{}).(*Secrets); ok {
		return secrets
	}
	return &Secrets{}
}

// Add remembers a secret.
func (s *Secrets) Add(secret string) {
	if len(strings.TrimSpace(secret)) < shortestSecret {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[string]struct{}{}
	}
	s.known[secret] = struct{}{}
}

// Merge remembers all that another collection does. That one may be nil, and must no longer change.
func (s *Secrets) Merge(other *Secrets) {
	if other == nil || len(other.known)+len(other.words) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known, s.words = merged(s.known, other.known), merged(s.words, other.words)
}

func merged[V any](into, from map[string]V) map[string]V {
	if into == nil {
		return maps.Clone(from)
	}
	maps.Copy(into, from)
	return into
}

// Known returns what Add has remembered, for another process to remember too.
func (s *Secrets) Known() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.known))
}

// AddAll remembers every string and number in a tree of decoded JSON.
func (s *Secrets) AddAll(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		for _, child := range node {
			s.AddAll(child)
		}
	case []any:
		for _, child := range node {
			s.AddAll(child)
		}
	case string:
		s.Add(node)
	case float64:
		s.Add(strconv.FormatFloat(node, 'f', -1, 64))
		// A template prints a large number with an exponent.
		s.Add(fmt.Sprint(node))
	case int64:
		s.Add(strconv.FormatInt(node, 10))
	}
}

// AddSensitive remembers what stands under keys like "password" or "apiKey".
func (s *Secrets) AddSensitive(tree any) { s.addSensitive("", tree, false) }

// Within reports whether a tree holds a remembered secret.
func (s *Secrets) Within(tree any) bool {
	var held Secrets
	held.AddAll(tree)
	s.mu.Lock()
	defer s.mu.Unlock()
	for text := range held.known {
		if _, found := s.known[text]; found {
			return true
		}
	}
	return false
}

// AddChanged is AddAll for what differs from the same place in another tree.
func (s *Secrets) AddChanged(tree, other any) {
	node, isMap := tree.(map[string]any)
	if !isMap && !reflect.DeepEqual(tree, other) {
		s.AddAll(tree)
	}
	others, _ := other.(map[string]any)
	for key, child := range node {
		s.AddChanged(child, others[key])
	}
}

// addSensitive walks the tree that is under the key parent.
func (s *Secrets) addSensitive(parent string, tree any, inSecret bool) {
	switch node := tree.(type) {
	case map[string]any:
		for key, child := range node {
			level := secrecyOf(parent, node, key, inSecret)
			if level == secretInPlace {
				s.addWord(child.(string))
			}
			s.addSensitive(key, child, level == secretEverywhere)
		}
	case []any:
		for _, child := range node {
			s.addSensitive(parent, child, inSecret)
		}
	default:
		if inSecret {
			s.AddAll(node)
		}
	}
}

func (s *Secrets) addWord(word string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(word) < shortestSecret || s.words[word] != nil {
		return
	}
	if s.words == nil {
		s.words = map[string]*regexp.Regexp{}
	}
	s.words[word] = afterSensitiveKey(word)
}

// Scrub masks the remembered secrets and the credentials of URLs in text.
func (s *Secrets) Scrub(text string) string {
	s.mu.Lock()
	secrets, words := slices.Collect(maps.Keys(s.known)), maps.Clone(s.words)
	s.mu.Unlock()

	if len(secrets) > 0 {
		masking := newMasking(text)
		for _, secret := range secrets {
			masking.mark(secret)
		}
		text = masking.String()
	}
	for word, inPlace := range words {
		if strings.Contains(text, word) {
			text = inPlace.ReplaceAllString(text, "${1}"+Mask)
		}
	}
	return URLs(text)
}

// ScrubField is Scrub for the value of a field, whose key is not part of the text.
func (s *Secrets) ScrubField(key, text string) string {
	s.mu.Lock()
	isWord := s.words[text] != nil
	s.mu.Unlock()
	if isWord && isSensitive(key) {
		return Mask
	}
	return s.Scrub(text)
}

// maxMessage fits a status, an Event and a screen.
const maxMessage = 2000

// Message is Scrub and then Presentable.
func (s *Secrets) Message(text string) string { return Presentable(s.Scrub(text)) }

// Presentable makes text fit to show: bounded, and free of URLs' credentials
// and of terminal control characters.
func Presentable(text string) string {
	text = strings.Map(printable, strings.ToValidUTF8(URLs(text), "?"))
	if len(text) <= maxMessage {
		return strings.TrimSpace(text)
	}
	// Causes come last in wrapped errors, so keep both ends.
	const gap = " [...] "
	head, tail := (maxMessage-len(gap))/2, len(text)-(maxMessage-len(gap))/2
	for !utf8.RuneStart(text[head]) {
		head--
	}
	for !utf8.RuneStart(text[tail]) {
		tail++
	}
	return strings.TrimSpace(text[:head] + gap + text[tail:])
}

// printable also takes out the characters that reverse the direction of text, by which one name can read as another.
func printable(r rune) rune {
	if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return ' '
	}
	return r
}
