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
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/values"
	"github.com/helmoperator/helm-operator/internal/ui/kustomize"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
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

// Input says what to read.
type Input struct {
	// Paths are files, folders and, for "-", Stdin. Kustomizations are folders to build.
	Paths, Kustomizations []string
	Stdin                 io.Reader
	// Kustomize has the variables, which also count for Paths. Read sets its Wants.
	Kustomize kustomize.Options
	// Namespace is for the objects that name none.
	Namespace string
	// APIs, if any are given, are the only ones whose HelmReleases are read.
	APIs []view.API
	// WithObjects also reads the ConfigMaps, Secrets, Namespaces and source objects.
	WithObjects bool
	// NameOf, if set, gives a file the name by which the user knows it.
	NameOf func(path string) string
}

// Set is what was read from some files.
type Set struct {
	Manifests []Manifest
	Findings  []Finding
	// Incomplete counts the HelmReleases that are not what the cluster gets, such as kustomize patches and those with
	// variables for Flux to substitute. Only their fields are checked, and they are not among the Manifests.
	Incomplete int
	// Unbuilt names a kustomization among the Paths that changes objects or makes some, if there is one.
	Unbuilt string

	input Input
	// commit has the same HelmReleases, the incomplete ones, and the other objects.
	commit view.Commit
	// kustomizations are those of Flux that the built folders have.
	kustomizations kustomize.Kustomizations
	// owners has who applies each built HelmRelease, by its index in the commit.
	owners map[int]kustomize.Owner
	// patches has, for each folder that was looked at, the files that its kustomization names as patches.
	patches map[string][]string
	// kustomized has the folders of the kustomizations among the files.
	kustomized []string
}

// Read finds what the API server would refuse. It fails only for a path that cannot be opened.
func Read(input Input) (*Set, error) {
	if input.NameOf == nil {
		input.NameOf = func(path string) string { return path }
	}
	set := &Set{input: input, patches: map[string][]string{}, owners: map[int]kustomize.Owner{}}
	set.commit.HiddenVariables = map[model.ObjectName]map[string]string{}
	set.commit.Files = &model.Files{Objects: map[model.ObjectName]model.FileObject{}, WorkTree: input.Kustomize.WorkTree}
	files, err := filesIn(input.Paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if whole, err := filepath.Abs(file); err == nil && file == kustomize.FileIn(filepath.Dir(file)) {
			set.kustomized = append(set.kustomized, filepath.Dir(whole))
		}
	}
	for _, file := range files {
		var text []byte
		if file == "-" {
			text, err = io.ReadAll(input.Stdin)
		} else {
			text, err = os.ReadFile(file)
		}
		if err != nil {
			return nil, err
		}
		set.add(file, textfile.Decode(text))
	}
	return set, set.addKustomizations()
}

// Commit returns what was read as one side of a change.
func (s *Set) Commit() view.Commit { return s.commit }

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

// document is one object, and where it has come from.
type document struct {
	root *yamlnodes.Node
	// path is that of its file, and "-" for standard input.
	path string
	// isBuilt is set for kustomize's output, which is no patch whatever its file is.
	isBuilt bool
	// unset names its variables whose values are not known.
	unset []string
	// hidden is kustomize.Document.Hidden.
	hidden map[string]string
}

func (s *Set) add(path string, text []byte) {
	if s.Unbuilt == "" && path == kustomize.FileIn(filepath.Dir(path)) && changesObjects.Match(text) {
		s.Unbuilt = s.input.NameOf(path)
	}
	// A file that mentions none of our kinds is not ours to judge, and need not be YAML.
	if !mentionsHelmRelease.Match(text) && (!s.input.WithObjects || !mentionsObject.Match(text)) {
		return
	}
	// Files that were joined with cat keep their byte order marks.
	roots, err := values.Documents(bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")))
	for _, root := range roots {
		s.addSubstituted(document{root: root, path: path})
	}
	if err != nil {
		s.Findings = append(s.Findings, findingAtItsLine(s.input.NameOf(path), err.Error()))
	}
}

var (
	mentionsHelmRelease = regexp.MustCompile(`HelmRelease|helm\.(toolkit\.)?fluxcd\.io`)
	changesObjects      = regexp.MustCompile(`(?m)^(patches\w*|\w+Generator|components|namespace|name(Pre|Suf)fix|images|replacements|transformers):`)
)

// findingAtItsLine moves the line that a parser's message names into the Finding.
func findingAtItsLine(file, message string) Finding {
	finding := Finding{File: file, Line: 1, Message: message}
	if match := errorLine.FindStringSubmatch(finding.Message); match != nil {
		finding.Line, _ = strconv.Atoi(match[1])
		finding.Message = strings.Replace(strings.Replace(finding.Message, "after "+match[0], "after this line: ", 1), match[0], "", 1)
	}
	return finding
}

func (s *Set) addDocument(d document) {
	root, c := d.root, &checker{file: s.input.NameOf(d.path)}
	defer func() { s.Findings = append(s.Findings, c.findings...) }()
	apiVersion, kind := textAt(root, "apiVersion"), textAt(root, "kind")
	group, _, _ := strings.Cut(apiVersion, "/")
	switch items, only := nodeAt(root, "items"), s.input.APIs; {
	case repeatsKind(root) > 0:
		c.findings = append(c.findings, Finding{File: c.file, Line: repeatsKind(root), Message: "kind is given twice: put a line with --- between two objects"})
	case strings.HasSuffix(kind, "List") && items != nil:
		for _, item := range items.Content {
			d.root = resolved(item)
			s.addDocument(d)
		}
	case hasGroup(view.APIs(), group) && len(only) > 0 && !hasGroup(only, group):
	case apiVersion == v1.SchemeGroupVersion.String() && kind == "HelmRelease":
		s.addFluxV1(c, d)
	case group == helmv2.GroupVersion.Group, kind == "HelmRelease" && strings.Contains(group, "toolkit"):
		s.addFluxV2(c, d)
	case group == v1.SchemeGroupVersion.Group, kind == "HelmRelease":
		c.report(root, "apiVersion %q and kind %q: write %s and HelmRelease", apiVersion, kind, v1.SchemeGroupVersion)
	case kind == "" && apiVersion == "" && strings.Contains(firstText(root), "apiVersion"):
		c.report(root, "this document has no kind: look for a missing or no-break space after a colon")
	case s.input.WithObjects && kind != "" && objectGroups[kind] == group && group != "" && !s.isPatch(d):
		s.addObject(c, d)
	}
}

// addManifest takes a HelmRelease that the API server would accept.
func (s *Set) addManifest(m Manifest, d document) {
	s.Manifests = append(s.Manifests, m)
	s.commit.Entries = append(s.commit.Entries, view.Entry{Ref: m.Ref, HelmRelease: m.HelmRelease, File: s.sameOnBothSides(d.path), Unknown: describeUnset(d.unset)})
}

// sameOnBothSides names a file from the top of its work tree.
func (s *Set) sameOnBothSides(path string) string {
	if tree := s.input.Kustomize.WorkTree; tree != nil && path != "-" {
		if inside, err := filepath.Rel(tree.Root, worktree.Resolve(path)); err == nil {
			return inside
		}
	}
	return path
}

func describeUnset(unset []string) []string {
	if len(unset) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the value of ${%s}, which stands as it is written or at its default: give it with --substitute", strings.Join(unset, "}, ${"))}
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
