package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// spellings lists the ways in which a message may quote a secret, or a line of it.
// A Secret can have thousands of lines, so it skips those that cannot be in bareText.
func spellings(secret, bareText string) []string {
	parts := []string{secret, strings.TrimSpace(secret)}
	for line := range strings.Lines(secret) {
		parts = append(parts, strings.TrimSpace(line))
	}
	var forms []string
	for _, part := range slices.Compact(parts) {
		if len(part) < shortestSecret || !strings.Contains(bareText, longestWord(part)) {
			continue
		}
		quoted := strconv.Quote(part)
		inJSON, _ := json.Marshal(part) // A string cannot fail.
		forms = append(forms, part, quoted[1:len(quoted)-1], string(inJSON[1:len(inJSON)-1]), url.QueryEscape(part), url.PathEscape(part))
	}
	// YAML's errors cut a long value short like this.
	if len(secret) > 10 {
		forms = append(forms, secret[:7]+"...")
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// longestWord returns the longest run of ASCII letters and digits. Quoting and escaping
// leave such a run as it is, so a text without it holds no spelling of the secret.
func longestWord(text string) (longest string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII || !isAlphanumeric(byte(r)) }) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

// inBase64 lists what shows of a secret in the base64 of any text that holds it,
// such as user:password. That depends on where it starts in a group of three bytes.
func inBase64(secret string) (forms []string) {
	secret = strings.TrimSpace(secret)
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), secret...))
		// The characters at the edges share their bits with the neighbours.
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(secret))*8/6])
	}
	return forms
}

func isBase64(c byte) bool { return c == '+' || c == '/' || isAlphanumeric(c) }

func isAlphanumeric(c byte) bool {
	return ('0' <= c && c <= '9') || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}

// filler is what quoting, folding a long line, marking it in a diff and grouping
// digits add to a value, however often each is applied.
const filler = " \t\r\n\\'\"+-,"

// withoutFiller also returns where each remaining byte was.
func withoutFiller(text string) (bare string, places []int) {
	kept, places := make([]byte, 0, len(text)), make([]int, 0, len(text))
	for i := range len(text) {
		if strings.IndexByte(filler, text[i]) < 0 {
			kept, places = append(kept, text[i]), append(places, i)
		}
	}
	return string(kept), places
}
