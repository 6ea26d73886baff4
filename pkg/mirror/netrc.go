package mirror

import (
	"fmt"
	"regexp"
	"strings"
)

// netrcEntry is one machine's login in a .netrc.
type netrcEntry struct{ machine, login, password string }

var (
	netrcWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
	// netrcEscapes are those that curl, and so git, reads between quotes.
	netrcEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\`, "")
)

// parseNetrc reads a .netrc as git does. It leaves out "default", whose login
// would go to any host that a HelmRelease names. Errors quote nothing, since any
// word may be a password.
func parseNetrc(text string) ([]*netrcEntry, error) {
	var (
		entries []*netrcEntry
		entry   = &netrcEntry{}
		// value is where the next word goes, if the last was a keyword on valueLine.
		value     *string
		valueLine int
		inMacro   bool
	)
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if inMacro || strings.HasPrefix(line, "#") {
			// An empty line ends a macro.
			inMacro = inMacro && line != ""
			continue
		}
		for _, word := range netrcWord.FindAllString(line, -1) {
			if value != nil {
				*value, value = unquoteNetrc(word), nil
				continue
			}
			// A password may start with "#", so a comment starts only in place of a keyword.
			inMacro = strings.EqualFold(word, "macdef")
			if inMacro || strings.HasPrefix(word, "#") {
				break
			}
			valueLine = i + 1
			switch strings.ToLower(word) {
			case "machine":
				entry = &netrcEntry{}
				entries, value = append(entries, entry), &entry.machine
			case "default":
				entry = &netrcEntry{}
			case "login":
				value = &entry.login
			case "password":
				value = &entry.password
			case "account":
				value = new(string)
			}
		}
	}
	if value != nil {
		return nil, fmt.Errorf("line %d ends with a keyword that has no value", valueLine)
	}
	return entries, nil
}

func unquoteNetrc(word string) string {
	if len(word) < 2 || word[0] != '"' || word[len(word)-1] != '"' {
		return word
	}
	return netrcEscapes.Replace(word[1 : len(word)-1])
}
