package values

import (
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
)

// setSyntax escapes the characters that --set gives a meaning to in a value.
var setSyntax = strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`, "}", `\}`, "[", `\[`, "]", `\]`)

// SetInPlace reads path=content as `helm --set` does, so that content may become a number, a
// boolean, a null or a list. Content in quotes loses them, and stays a string. With
// literal, it is one string just as it is. The maps on the way to the path are changed.
func SetInPlace(tree map[string]any, path, content string, literal bool) error {
	parse := strvals.ParseIntoString
	switch {
	case literal:
		content = setSyntax.Replace(content)
	case isQuoted(content, `"`) || isQuoted(content, "'"):
		content = strings.Trim(content, `"'`)
	default:
		parse = strvals.ParseInto
	}
	if parse(path+"="+content, tree) == nil {
		return nil
	}
	// Helm's own error could quote the content.
	if !literal && strvals.ParseInto("key="+content, map[string]any{}) != nil {
		return fmt.Errorf("it cannot be read as the value of `--set %s=`, in which commas and braces have a meaning: set literal to true", path)
	}
	return fmt.Errorf("targetPath %q must look like auth.password or hosts[0].name, and cannot lead through a plain value", path)
}

func isQuoted(text, quote string) bool {
	return strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote)
}
