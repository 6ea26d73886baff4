package kustomize

import "regexp"

// This file keeps the contents of files out of kustomize's errors. Those end up in a
// pull request's comment, and what they quote may be the data of a Secret.

// quotations has each message that quotes, from where it does so to its end, and what to say in its place.
var quotations = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(`(?s)literal sources \[.*`), "a generator's literals must each be key=value"},
	{regexp.MustCompile(`(?s)line \[[\d ]*\] has invalid utf8.*`), "a line is not in UTF-8"},
	{regexp.MustCompile("(?s)trouble configuring builtin Patch\\w+ with config: `.*`: (failed to get the patch file from path[^\n]*)$"), "$1"},
	{
		regexp.MustCompile(`(?s)trouble configuring builtin Patch\w+ with config: .*`),
		"a patch cannot be read: it needs either a path or a text, which is an object with a kind and a name, or a list of operations with a target",
	},
	{regexp.MustCompile("(?s)(trouble configuring builtin \\w+) with config: `.*`: "), "$1: "},
}

func withoutContents(message string) string {
	for _, each := range quotations {
		message = each.pattern.ReplaceAllString(message, each.instead)
	}
	return message
}
