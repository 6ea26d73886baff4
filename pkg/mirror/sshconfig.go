package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxIncludeDepth is OpenSSH's own.
const maxIncludeDepth = 16

var (
	// sshKeywords are the settings that the operator uses, in lower case.
	sshKeywords = []string{"hostname", "port", "user", "identityfile", "hostkeyalias", "userknownhostsfile"}

	sshConfigLine = regexp.MustCompile(`^\s*(\w+)\s*=?\s*(.*)`)
	sshConfigWord = regexp.MustCompile(`(?:"[^"]*"|[^\s"])+`)
)

// sshConfig is what the operator's ~/.ssh/config says about one host.
type sshConfig struct {
	home string
	// originalHost is the host as the URL has it.
	originalHost string
	// settings holds the arguments of each keyword. As in OpenSSH the first line
	// for a keyword wins, except that each IdentityFile adds to the list.
	settings map[string][]string
	// "Match final" makes OpenSSH read the file a second time.
	wantsFinalPass, inFinalPass bool
}

// sshBlock is the Host or Match line that the lines after it stand under.
type sshBlock struct {
	applies bool
	// undecided is set if only running ssh could tell whether the block applies.
	// That is an error once the block sets something that the operator uses.
	undecided error
}

// readSSHConfig reads the settings for a host. user is the one in the URL, if any.
func readSSHConfig(home, host, user string) (*sshConfig, error) {
	c := &sshConfig{home: home, originalHost: host, settings: map[string][]string{}}
	if user != "" {
		c.settings["user"] = []string{user}
	}
	if home == "" {
		return c, nil
	}
	file := filepath.Join(home, ".ssh", "config")
	err := c.readFile(file, sshBlock{applies: true}, 0)
	if err == nil && c.wantsFinalPass {
		c.settings["hostname"], c.inFinalPass = []string{c.hostName()}, true
		err = c.readFile(file, sshBlock{applies: true}, 0)
	}
	return c, err
}

func (c *sshConfig) first(keyword string) string { return cmp.Or(c.settings[keyword]...) }

// hostName is the host to connect to, by the lines that were read so far.
func (c *sshConfig) hostName() string {
	return strings.ReplaceAll(cmp.Or(c.first("hostname"), c.originalHost), "%h", c.originalHost)
}

func (c *sshConfig) user() string { return cmp.Or(c.first("user"), "git") }

// readFile reads the configuration, or a file that is included in the block outer.
func (c *sshConfig) readFile(file string, outer sshBlock, depth int) error {
	text, err := readOwn(file)
	if err != nil {
		return err
	}
	block := outer
	for i, line := range strings.Split(string(text), "\n") {
		place := fmt.Sprintf("the operator's %s, line %d", strings.Replace(file, filepath.Clean(c.home)+"/.ssh/", "~/.ssh/", 1), i+1)
		keyword, arguments := splitSSHConfigLine(line)
		switch {
		case keyword == "host":
			block = sshBlock{applies: c.matchesHostLine(arguments), undecided: outer.undecided}
		case keyword == "match":
			block = c.matchBlock(arguments, place)
			block.undecided = cmp.Or(block.undecided, outer.undecided)
		case !block.applies || len(arguments) == 0:
		case keyword == "include" && depth == maxIncludeDepth:
			err = errors.New(place + ": the files include each other")
		case keyword == "include":
			err = c.include(arguments, block, depth+1)
		case slices.Contains(sshKeywords, keyword):
			err = c.set(keyword, arguments, block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// splitSSHConfigLine returns a line's keyword in lower case, and its arguments
// without their quotes. An empty line or a comment has neither.
func splitSSHConfigLine(line string) (keyword string, arguments []string) {
	parts := sshConfigLine.FindStringSubmatch(line)
	if parts == nil {
		return "", nil
	}
	for _, word := range sshConfigWord.FindAllString(parts[2], -1) {
		if strings.HasPrefix(word, "#") {
			break
		}
		arguments = append(arguments, strings.ReplaceAll(word, `"`, ""))
	}
	return strings.ToLower(parts[1]), arguments
}

func (c *sshConfig) set(keyword string, arguments []string, block sshBlock) error {
	earlier := c.settings[keyword]
	if slices.Contains(earlier, arguments[0]) || (earlier != nil && keyword != "identityfile") {
		return nil
	}
	c.settings[keyword] = append(earlier, arguments...)
	return block.undecided
}

func (c *sshConfig) include(patterns []string, block sshBlock, depth int) error {
	for _, pattern := range patterns {
		if inHome, ok := strings.CutPrefix(pattern, "~/"); ok {
			pattern = filepath.Join(c.home, inHome)
		} else if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(c.home, ".ssh", pattern)
		}
		files, _ := filepath.Glob(pattern) // A malformed pattern names no file.
		for _, file := range files {
			// A mounted ConfigMap has folders beside its files.
			if info, err := os.Stat(file); err == nil && info.IsDir() {
				continue
			}
			if err := c.readFile(file, block, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *sshConfig) matchesHostLine(patterns []string) bool {
	if c.inFinalPass {
		return matchesPatterns(c.hostName(), patterns)
	}
	return matchesPatterns(c.originalHost, patterns)
}

// matchBlock evaluates the criteria of a Match line, all of which must hold.
func (c *sshConfig) matchBlock(words []string, place string) sshBlock {
	block := sshBlock{applies: true}
	for len(words) > 0 {
		criterion, negated := strings.CutPrefix(words[0], "!")
		criterion, argument, hasArgument := strings.Cut(criterion, "=")
		criterion, words = strings.ToLower(criterion), words[1:]
		if !hasArgument && len(words) > 0 && !slices.Contains([]string{"all", "canonical", "final"}, criterion) {
			argument, words = words[0], words[1:]
		}
		c.wantsFinalPass = c.wantsFinalPass || (criterion == "final" && !negated)
		holds, known := c.holds(criterion, argument)
		if !known {
			block.undecided = fmt.Errorf("%s: Match %s is not supported: use Host, or match by host, originalhost or user", place, criterion)
		} else if holds == negated {
			block.applies = false
		}
	}
	return block
}

func (c *sshConfig) holds(criterion, argument string) (holds, known bool) {
	hosts := strings.Split(strings.ToLower(argument), ",")
	switch criterion {
	case "all":
		return true, true
	case "canonical", "final":
		return c.inFinalPass, true
	case "host":
		return matchesPatterns(strings.ToLower(c.hostName()), hosts), true
	case "originalhost":
		return matchesPatterns(strings.ToLower(c.originalHost), hosts), true
	case "user":
		return matchesPatterns(c.user(), strings.Split(argument, ",")), true
	}
	return false, false
}

// matchesPatterns reports whether a name matches one of OpenSSH's patterns, and
// none of those that start with "!".
func matchesPatterns(name string, patterns []string) (matches bool) {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// Once it is quoted, only a pattern that is not UTF-8 can fail, and that matches nothing.
		found, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", name)
		if found && negated {
			return false
		}
		matches = matches || found
	}
	return matches
}
