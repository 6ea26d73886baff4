package redact

import (
	"iter"
	"strings"
)

// masking marks all the secrets in a text before it replaces any. Otherwise one
// that overlaps another would leave the other's rest readable.
type masking struct {
	// bare is text without filler, and places holds the index in text of each of its bytes.
	text, bare string
	places     []int
	hidden     []bool
}

func newMasking(text string) *masking {
	m := &masking{text: text, hidden: make([]bool, len(text))}
	m.bare, m.places = withoutFiller(text)
	return m
}

func (m *masking) mark(secret string) {
	for _, form := range spellings(secret, m.bare) {
		for start, end := range occurrences(m.text, form) {
			m.hide(start, end)
		}
		bare, _ := withoutFiller(form)
		for start, end := range occurrences(m.bare, bare) {
			m.hide(m.places[start], m.places[end-1]+1)
		}
	}
	for _, form := range inBase64(secret) {
		for start, end := range occurrences(m.text, form) {
			m.hideBase64(start, end)
		}
	}
}

// hideBase64 hides the whole run, whose other characters hold bits of the secret.
func (m *masking) hideBase64(start, end int) {
	for start > 0 && !m.hidden[start-1] && isBase64(m.text[start-1]) {
		start--
	}
	for end < len(m.text) && !m.hidden[end] && isBase64(m.text[end]) {
		end++
	}
	for end < len(m.text) && m.text[end] == '=' {
		end++
	}
	m.hide(start, end)
}

func (m *masking) hide(start, end int) {
	for i := start; i < end; i++ {
		m.hidden[i] = true
	}
}

func (m *masking) String() string {
	var shown strings.Builder
	for i, hidden := range m.hidden {
		if !hidden {
			shown.WriteByte(m.text[i])
		} else if i == 0 || !m.hidden[i-1] {
			shown.WriteString(Mask)
		}
	}
	return shown.String()
}

// occurrences yields the start and end of each place where text has form. It yields
// nothing for a form that is too short to mask.
func occurrences(text, form string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 0; len(form) >= shortestSecret; from += len(form) {
			at := strings.Index(text[from:], form)
			from += at
			if at < 0 || !yield(from, from+len(form)) {
				return
			}
		}
	}
}
