package lint

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	yamlnodes "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/source/values"
	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Finding is a mistake, and where it is.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Warning is set for what may be intended.
	Warning bool `json:"warning,omitempty"`
}

func (f Finding) String() string {
	severity := "error"
	if f.Warning {
		severity = "warning"
	}
	return redact.Presentable(fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, severity, f.Message))
}

// Manifest is a HelmRelease in a file.
type Manifest struct {
	*view.HelmRelease
	file string
	node *yamlnodes.Node
	// problems are what the operator would refuse.
	problems []Finding
	// namespaceInDoubt is set if the file names none, and Flux may give it any.
	namespaceInDoubt bool
}

// Set is what was read from some files.
type Set struct {
	Manifests []Manifest
	Findings  []Finding
	// Incomplete counts the HelmReleases that are kustomize patches, or have variables for
	// Flux to substitute. Only their fields are checked, and they are not among the Manifests.
	Incomplete int

	namespace string
	only      []view.API
	// patches has, for each folder that was looked at, the files that its kustomization names as patches.
	patches map[string][]string
}

// Read reads files, folders and, for "-", stdin. It finds what the API server would
// refuse. namespace is for the HelmReleases that name none. If APIs are given, the
// HelmReleases of the others are skipped.
func Read(paths []string, stdin io.Reader, namespace string, only ...view.API) (*Set, error) {
	set := &Set{namespace: namespace, only: only, patches: map[string][]string{}}
	files, err := filesIn(paths)
	for _, file := range files {
		var text []byte
		if file == "-" {
			text, err = io.ReadAll(stdin)
		} else {
			text, err = os.ReadFile(file)
		}
		if err != nil {
			break
		}
		set.add(file, textfile.Decode(text))
	}
	return set, err
}

// filesIn goes through folders and their subfolders, and names each file once.
func filesIn(paths []string) (files []string, err error) {
	for _, root := range paths {
		if info, err := os.Stat(root); root == "-" || (err == nil && !info.IsDir()) {
			files = append(files, filepath.Clean(root))
			continue
		} else if err != nil {
			return nil, err
		}
		if err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			file := filepath.Join(root, name)
			switch {
			case err != nil || name == ".":
				return err
			case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || isTemplates(file)):
				return fs.SkipDir
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
				files = append(files, file)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return withoutRepeats(files), nil
}

func withoutRepeats(files []string) (unique []string) {
	seen := sets.New[string]()
	for _, file := range files {
		if !seen.Has(file) {
			seen.Insert(file)
			unique = append(unique, file)
		}
	}
	return unique
}

// isTemplates recognises a chart's templates folder, whose files are YAML only once rendered.
func isTemplates(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "..", "Chart.yaml"))
	return filepath.Base(dir) == "templates" && err == nil
}

var errorLine = regexp.MustCompile(`line (\d+):? `)

func (s *Set) add(file string, text []byte) {
	// A file that does not mention HelmReleases is not ours to judge, and need not be YAML.
	mentions := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	if !mentions("HelmRelease") && !mentions(v1.SchemeGroupVersion.Group) && !mentions(helmv2.GroupVersion.Group) {
		return
	}
	// Files that were joined with cat keep their byte order marks.
	roots, err := values.Documents(bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")))
	for _, root := range roots {
		s.addDocument(file, root)
	}
	if err != nil {
		finding := Finding{File: file, Line: 1, Message: err.Error()}
		if match := errorLine.FindStringSubmatch(finding.Message); match != nil {
			finding.Line, _ = strconv.Atoi(match[1])
			finding.Message = strings.Replace(strings.Replace(finding.Message, "after "+match[0], "after this line: ", 1), match[0], "", 1)
		}
		s.Findings = append(s.Findings, finding)
	}
}

func (s *Set) addDocument(file string, root *yamlnodes.Node) {
	c := &checker{file: file}
	defer func() { s.Findings = append(s.Findings, c.findings...) }()
	apiVersion, kind := textAt(root, "apiVersion"), textAt(root, "kind")
	group, _, _ := strings.Cut(apiVersion, "/")
	switch items := nodeAt(root, "items"); {
	case repeatsKind(root) > 0:
		c.findings = append(c.findings, Finding{File: file, Line: repeatsKind(root), Message: "kind is given twice: put a line with --- between two objects"})
	case strings.HasSuffix(kind, "List") && items != nil:
		for _, item := range items.Content {
			s.addDocument(file, resolved(item))
		}
	case hasGroup(view.APIs(), group) && len(s.only) > 0 && !hasGroup(s.only, group):
	case apiVersion == v1.SchemeGroupVersion.String() && kind == "HelmRelease":
		s.addFluxV1(c, root)
	case group == helmv2.GroupVersion.Group, kind == "HelmRelease" && strings.Contains(group, "toolkit"):
		s.addFluxV2(c, root)
	case group == v1.SchemeGroupVersion.Group, kind == "HelmRelease":
		c.report(root, "apiVersion %q and kind %q: write %s and HelmRelease", apiVersion, kind, v1.SchemeGroupVersion)
	case kind == "" && apiVersion == "" && strings.Contains(firstText(root), "apiVersion"):
		c.report(root, "this document has no kind: look for a missing or no-break space after a colon")
	}
}

func hasGroup(apis []view.API, group string) bool {
	return slices.ContainsFunc(apis, func(api view.API) bool { return api.GroupVersion.Group == group })
}

// repeatsKind returns the line of a second kind, or 0.
func repeatsKind(root *yamlnodes.Node) int {
	if kinds := slices.DeleteFunc(fieldsOf(root), func(each field) bool { return each.key.Value != "kind" }); len(kinds) > 1 {
		return kinds[1].key.Line
	}
	return 0
}

// Errors counts the findings that are no warnings.
func (s *Set) Errors() (count int) {
	for _, finding := range s.Findings {
		if !finding.Warning {
			count++
		}
	}
	return count
}
