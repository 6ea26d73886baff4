package guides

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// step is one thing that a guide tells its reader to do: save a file, or run a command.
type step struct {
	line int

	fileName, content string

	command string
	// showsOutput is set for a command in a console block, whose output may also be empty.
	showsOutput bool
	output      string
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")
	fileComment = regexp.MustCompile(`^# (\S+\.\w+)\n`)
)

// parseSteps reads the fenced blocks of a page, in order.
func parseSteps(page string) ([]step, error) {
	var steps []step
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(page, -1) {
		indent, language, body := page[at[2]:at[3]], page[at[4]:at[5]], page[at[6]:at[7]]
		line := strings.Count(page[:at[6]], "\n") + 1
		file := fileComment.FindStringSubmatch(body)
		switch {
		case indent != "":
			return nil, fmt.Errorf("line %d: the block is indented", line)
		case file != nil:
			steps = append(steps, step{line: line, fileName: file[1], content: body})
		case language == "sh":
			steps = append(steps, scriptSteps(body, line)...)
		case language == "console" && strings.HasPrefix(body, "$ "):
			steps = append(steps, consoleSteps(body, line)...)
		default:
			return nil, fmt.Errorf("line %d: the block is neither a named file nor commands", line)
		}
	}
	return steps, nil
}

func scriptSteps(body string, firstLine int) (steps []step) {
	for i, command := range strings.Split(strings.TrimSpace(body), "\n") {
		steps = append(steps, step{line: firstLine + i, command: command})
	}
	return steps
}

func consoleSteps(body string, firstLine int) (steps []step) {
	for i, text := range strings.Split(strings.TrimSpace(body), "\n") {
		if command, isCommand := strings.CutPrefix(text, "$ "); isCommand {
			steps = append(steps, step{line: firstLine + i, command: command, showsOutput: true})
		} else {
			steps[len(steps)-1].output += text + "\n"
		}
	}
	return steps
}

// variableText is what differs between two runs of a guide.
var variableText = map[string]*regexp.Regexp{
	"<date>": regexp.MustCompile(`\b[A-Z][a-z]{2} [A-Z][a-z]{2} \d+ \d\d:\d\d:\d\d \d{4}\b|\b\d{4}-\d\d-\d\dT[\d:]{8}Z`),
	"<hash>": regexp.MustCompile(`\b[0-9a-f]{7,40}\b`),
	"<time>": regexp.MustCompile(`^\d+\.\ds\b`),
	"<age>":  regexp.MustCompile(`\b\d[\dms]* ago\b`),
}

// normalise returns the lines of some output, with single spaces and without the text that varies.
func normalise(output string) (lines []string) {
	for line := range strings.Lines(output) {
		line = strings.Join(strings.Fields(line), " ")
		for placeholder, pattern := range variableText {
			line = pattern.ReplaceAllString(line, placeholder)
		}
		lines = append(lines, line+"\n")
	}
	return lines
}

// outputMatches reports whether a command printed what a guide shows.
func outputMatches(shown, printed string) bool {
	var pattern strings.Builder
	for _, line := range normalise(shown) {
		if line == "...\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(strings.Join(normalise(printed), ""))
}

func TestOutputMatches(t *testing.T) {
	for _, test := range []struct {
		shown, printed string
		want           bool
	}{
		{"a  b\n", "a\tb", true},
		{"at 3f9c0a1, 5s ago\n", "at 0123abc, 2m3s ago\n", true},
		{"1 Mon Mar  2 09:00:04 2026\n", "1 Sat Dec 26 10:00:00 2026\n", true},
		{"a\n...\nd\n", "a\nb\nc\nd\n", true},
		{"a ... d\n", "a b c d\n", true},
		{"a ... d\n", "a b\nc d\n", false},
		{"a\n...\nd\n", "a\nb\n", false},
		{"revision 1\n", "revision 2\n", false},
		{"a\n", "a\nb\n", false},
		{"", "a warning\n", false},
	} {
		require.Equal(t, test.want, outputMatches(test.shown, test.printed), "%q and %q", test.shown, test.printed)
	}
}

func TestABlockThatWouldNotBeCheckedIsRefused(t *testing.T) {
	for _, page := range []string{"```yaml\na: b\n```\n", "```console\noutput\n```\n", "```\nls\n```\n", "  ```sh\n  ls\n  ```\n"} {
		_, err := parseSteps(page)
		require.Error(t, err, page)
	}
}
