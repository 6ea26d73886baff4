package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Values that come from no Secret are judged by their key. Those ending in "key" or
// "secret" are the hard ones: charts use them for credentials, and just as often for
// the key of a label or the name of a Secret.

const sensitiveEndings = `password|passwd|passphrase|pass|pwd|secret|token|credentials?|key`

var (
	sensitiveKey = regexp.MustCompile(`(?i)(` + sensitiveEndings + `)$`)
	ambiguousKey = regexp.MustCompile(`(?i)(key|secret|bypass)$`)
	// credentialHint makes an ambiguous key a sensitive one, if it matches that key or its parent.
	credentialHint = regexp.MustCompile(`(?i)secret.?key|api|access|auth|client|cookie|crypt|hmac|jwt|licen[cs]e|master|private|session|shared|sign|webhook`)
	// namingKey holds the name of a label, of a Secret, or of an entry in one.
	namingKey = regexp.MustCompile(`(?i)(topology|label|annotation|selector|taint|password|user|username|config|configmap).?key$|(pull|tls).?secret$`)
	// namingParent holds a reference, a selector or a toleration.
	namingParent = regexp.MustCompile(`(?i)^existing|(ref|selector|tolerations|taints|expressions|secretkeys)$`)
	// descriptiveKey matches fields that describe a secret, such as its name, and are not secret.
	descriptiveKey = regexp.MustCompile(`^(name|namespace|kind|type|mountPath|secretName|existingSecret)$`)

	nameParts = regexp.MustCompile(`[-._/]`)
	// word matches an ordinary word. Most generated secrets mix digits with their letters,
	// and so do not match.
	word = regexp.MustCompile(`^([a-z]{1,14}([A-Z][a-z]{2,13})*|([A-Z][a-z]{2,13})+|[A-Z]{1,14}|k8s|v?\d{0,2})$`)
	// callsItselfSecret matches "topsecret" and "my-password", and not the bare words.
	callsItselfSecret = regexp.MustCompile(`(?i).(secret|password|token)|(secret|password|token).`)
)

// secrecy is how far a value is masked.
type secrecy int

const (
	public secrecy = iota
	// secretInPlace is an ordinary word that may be a secret. It is masked after a
	// sensitive key, and stays readable elsewhere.
	secretInPlace
	secretEverywhere
)

// isSensitive is false for keys such as existingSecret, which hold only a name.
func isSensitive(key string) bool {
	return sensitiveKey.MatchString(key) && !strings.HasPrefix(key, "existing")
}

// IsShortSecret reports whether a field is a secret by its key, with a text too short for Secrets to remember.
func IsShortSecret(key, text string) bool {
	return text != "" && len(strings.TrimSpace(text)) < shortestSecret && isSensitive(key) && (!ambiguousKey.MatchString(key) || credentialHint.MatchString(key))
}

// KeyOf returns the key by which a field of a map is judged. In a list of environment
// variables, the name is the value's key.
func KeyOf(fields map[string]any, key string) string {
	if name, ok := fields["name"].(string); ok && key == "value" {
		return name
	}
	return key
}

// secrecyOf decides how far one field of a map is masked. parent is the key of that map,
// and inSecret is set if a key further up is sensitive.
func secrecyOf(parent string, fields map[string]any, field string, inSecret bool) secrecy {
	key := KeyOf(fields, field)
	if !inSecret && !isSensitive(key) {
		return public
	}
	text, _ := fields[field].(string)
	parts := nameParts.Split(text, -1)
	if text == "" || slices.ContainsFunc(parts, func(part string) bool { return !word.MatchString(part) }) {
		return secretEverywhere
	}
	ambiguous := ambiguousKey.MatchString(key)
	switch {
	case descriptiveKey.MatchString(field), ambiguous && isReference(parent, fields, key):
		return public
	case inSecret, !ambiguous, credentialHint.MatchString(parent + " " + key), callsItselfSecret.MatchString(text):
		return secretEverywhere
	case len(parts) > 2 && !strings.Contains(text, "/"):
		// Several words make a passphrase, unless they are the key of a label.
		return secretEverywhere
	}
	return secretInPlace
}

// isReference reports whether the place of an ambiguous key shows that it names something.
func isReference(parent string, fields map[string]any, key string) bool {
	has := func(siblings ...string) bool {
		return slices.ContainsFunc(siblings, func(sibling string) bool { return fields[sibling] != nil && fields[sibling] != "" })
	}
	switch {
	case namingKey.MatchString(key), namingParent.MatchString(parent):
		return true
	case key == "key":
		return has("operator", "effect", "path", "secretName", "existingSecret") || (has("name") && strings.HasSuffix(strings.ToLower(parent), "secret"))
	}
	return key == "secretKey" && has("secretName", "existingSecret")
}

// afterSensitiveKey finds a word as the value in YAML, JSON, a flag or a printed map.
func afterSensitiveKey(word string) *regexp.Regexp {
	return regexp.MustCompile(`((?i:` + sensitiveEndings + `)[\\"']*[:=] ?[\\"']*)` + regexp.QuoteMeta(word) + `\b`)
}
