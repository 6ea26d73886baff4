package redact

import (
	"net/netip"
	"regexp"
	"strings"
)

// qualifiedHost is a host that cannot be taken for a word or a version: a name
// with a top-level domain, an IP address, or anything with a port.
const qualifiedHost = `(?:(?:[\w.-]+\.[A-Za-z]{2,}|\d+(?:\.\d+){3}|\[[\da-fA-F:.]+\]|localhost)(?::\d+)?|[\w.-]+:[1-9]\d{0,4})`

var (
	urlScheme = regexp.MustCompile(`(?i)(https?)?://`)
	urlQuery  = regexp.MustCompile(`(://[^\s"?]+\?)[^\s"]*[^\s":,.)]`)
	// hostAtStart matches text that begins with a whole qualified host.
	hostAtStart = regexp.MustCompile(`^` + qualifiedHost + `(?:[/?:,.)'"\s]|$)`)
	// nameAndPort is a well-formed host, with the punctuation that may follow it in a sentence.
	nameAndPort = regexp.MustCompile(`^(\[[^\]]*\]|[^:]*)(:\d*)?[:,.;)'\\]*$`)
	// passwordWithoutScheme finds user:password@host/path and user:password@host:path.
	passwordWithoutScheme = regexp.MustCompile(`((?:^|[\s"])[\w.-]+:)(?:[^\s/]|/[^\s/])\S*(@` + qualifiedHost + `[:/])`)
)

// URLs masks the credentials and query of every URL in text. That includes a
// URL which no parser accepts, because its password has a character such as
// "/", "#" or a space that was not percent-encoded.
func URLs(text string) string {
	if !strings.Contains(text, ":") {
		// This spares most of Flux 2's messages, which have an "@" before the chart's version.
		return text
	}
	if strings.Contains(text, "@") {
		text = passwordWithoutScheme.ReplaceAllString(maskCredentials(text), "${1}"+Mask+"${2}")
	}
	return urlQuery.ReplaceAllString(text, "${1}"+Mask)
}

// maskCredentials masks the password of each URL that has a scheme. In an HTTP
// URL it masks the user as well, since that may be a token.
func maskCredentials(text string) string {
	var masked strings.Builder
	for {
		scheme := urlScheme.FindStringSubmatchIndex(text)
		if scheme == nil {
			return masked.String() + text
		}
		masked.WriteString(text[:scheme[1]])
		text = text[scheme[1]:]
		end := endOfCredentials(text)
		if end < 0 {
			continue
		}
		user, _, hasPassword := strings.Cut(text[:end], ":")
		switch isHTTP := scheme[2] >= 0; {
		case isHTTP:
			masked.WriteString(Mask)
		case hasPassword:
			masked.WriteString(user + ":" + Mask)
		default:
			masked.WriteString(user)
		}
		text = text[end:]
	}
}

// endOfCredentials is given the text after a URL's "://". It returns the index of
// the "@" that ends the URL's credentials, or -1 if it has none.
func endOfCredentials(text string) int {
	line, _, _ := strings.Cut(text, "://")
	line = upToAny(line, "\n")
	word := upToAny(line, " \t\r\"")
	authority := upToAny(word, "/?#")
	end := strings.LastIndex(authority, "@")
	host := nameAndPort.FindStringSubmatch(authority[end+1:])
	switch {
	case host == nil:
		// What stands in place of the port is the start of a password.
		if beforeHost := lastAtBeforeHost(line); beforeHost >= 0 {
			return beforeHost
		}
		return strings.LastIndex(line, "@")
	case strings.Contains(authority[:end+1], ":") && !hostAtStart.MatchString(host[0]):
		// The password may have an "@" of its own, and go on.
		return max(end, lastAtBeforeHost(line))
	case couldBeUser(host[1], host[2] != ""):
		return max(end, lastAtBeforeHost(word))
	}
	return end
}

// couldBeUser reports whether what reads as a host may be a user, as in
// "bot:1234/abc@example.com", or a token, as in "abc/def@example.com".
func couldBeUser(name string, hasPort bool) bool {
	_, err := netip.ParseAddr(strings.Trim(name, "[]"))
	return err != nil && name != "localhost" && (hasPort || !strings.Contains(name, "."))
}

// lastAtBeforeHost returns the index of the last "@" that a qualified host follows, or -1.
func lastAtBeforeHost(text string) int {
	at := strings.LastIndex(text, "@")
	for at >= 0 && !hostAtStart.MatchString(text[at+1:]) {
		at = strings.LastIndex(text[:at], "@")
	}
	return at
}

func upToAny(text, stops string) string {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i]
	}
	return text
}
