package guides

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

var (
	// localLink leaves out URLs, which have a colon.
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// notInAnchor is what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	project := os.DirFS(rig.Root())
	for _, page := range append(docPages(t, project), "README.md") {
		for _, link := range localLink.FindAllStringSubmatch(prose(t, project, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			_, err := fs.Stat(project, target)
			if assert.NoError(t, err, "a link in %s", page) && anchor != "" {
				assert.Contains(t, anchors(prose(t, project, target)), anchor, "a link from %s to %s", page, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	project := os.DirFS(rig.Root())
	readme := prose(t, project, "README.md")
	for _, page := range docPages(t, project) {
		assert.True(t, strings.Contains(readme, "]("+page+")"), "README.md has no link to %s", page)
	}
}

func docPages(t *testing.T, project fs.FS) (pages []string) {
	for _, pattern := range []string{"docs/*.md", "docs/guides/*.md"} {
		found, err := fs.Glob(project, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		pages = append(pages, found...)
	}
	return pages
}

// prose returns a page without its fenced blocks.
func prose(t *testing.T, project fs.FS, page string) string {
	text, err := fs.ReadFile(project, page)
	require.NoError(t, err)
	return fencedBlock.ReplaceAllString(string(text), "")
}

func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}
