package source

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// Folder returns a source that delivers the chart in a folder on the disk, in place
// of the HelmRelease's own. It is assembled as if it had been committed, and only once.
func (r *Resolver) Folder(ctx context.Context, request Request, dir string) (Source, error) {
	chart := request.Def.Chart
	pullSecret, err := r.credentials(ctx, request, chart.PullSecret)
	if err != nil {
		return Source{}, err
	}
	spec := folderSpec{
		Dir: dir, Logins: hostLogins(pullSecret), FetchDependencies: r.UpdateDependencies && !chart.SkipDependencyUpdate, SkipDigestCheck: chart.SkipDigestCheck,
	}
	if request.Files != nil && request.Files.WorkTree != nil {
		spec.Revision = request.Files.WorkTree.Revision
	}
	if chart.Direct != nil {
		spec.Ignore = &chart.Direct.Ignore
	}
	if chart.Object != nil && chart.Object.Template != nil {
		spec.Template, spec.ValuesSuffix = *chart.Object.Template, "1"
		// A change to the files alone leaves the HelmChart's generation as it is.
		if history := request.Def.Reported.History; len(history) > 0 && strings.Contains(history[0].ChartVersion, "+") {
			spec.ValuesSuffix = history[0].ChartVersion[strings.LastIndexAny(history[0].ChartVersion, "+.")+1:]
		}
	}
	return Source{URL: dir, OnDisk: true, ID: transport.Fingerprint(spec), open: func(changeHandler) origin {
		return &folderOrigin{folderSpec: spec, repositories: r.Repositories}
	}}, nil
}

// workTreeSource is Folder for a git chart that is in the work tree of the request's Files.
func (r *Resolver) workTreeSource(ctx context.Context, request Request, dir string) (Source, error) {
	source, err := r.Folder(ctx, request, dir)
	source.URL = path.Clean("./"+request.Def.Chart.Git.Path) + " in the work tree"
	return source, err
}

// folderSpec is everything that decides what a folder delivers. Most fields are those of gitSpec.
type folderSpec struct {
	Dir, Revision     string
	Logins            map[string][]byte
	FetchDependencies bool
	SkipDigestCheck   bool
	Ignore            *string
	// Template and ValuesSuffix say how source-controller would build the chart.
	Template     model.ChartTemplate
	ValuesSuffix string
}

type folderOrigin struct {
	folderSpec
	repositories *chartrepo.Client

	// once guards the fields below.
	once      sync.Once
	root      *os.Root
	assembled Chart
	err       error
}

func (f *folderOrigin) close() {
	if f.root != nil {
		f.root.Close()
	}
}

func (f *folderOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	f.once.Do(func() { f.assembled, f.err = f.assemble(ctx, notBefore) })
	return f.assembled, f.err
}

func (f *folderOrigin) assemble(ctx context.Context, notBefore time.Time) (Chart, error) {
	top, dir, err := workTreeOf(f.Dir)
	if err != nil {
		return Chart{}, err
	}
	f.root, err = os.OpenRoot(top)
	if err != nil {
		return Chart{}, err
	}
	var fetch chartbuild.Fetch
	if f.FetchDependencies {
		fetch = func(location, name, wanted string) ([]byte, error) {
			found, err := findPackage(ctx, f.repositories, f.Logins, floating{repository: location, name: name, wanted: wanted}, notBefore)
			if err != nil {
				return nil, err
			}
			return f.repositories.Archive(ctx, checkedUnless(f.SkipDigestCheck, found))
		}
	}
	tree := chartbuild.WorkTree(f.root)
	files := tree
	if f.Ignore != nil {
		files = chartbuild.Ignoring(tree, *f.Ignore)
	}
	assembled, err := chartbuild.FromTree(files, dir, fetch, chartbuild.AllowPadding(f.SkipDigestCheck))
	if err != nil {
		return Chart{}, err
	}
	chart, direct := Chart{Chart: assembled, Revision: f.Revision, readFile: readerIn(tree, dir)}, model.DirectFetch{Build: f.Template.Build, ValuesSuffix: f.ValuesSuffix}
	if f.Template.SourceKind == model.KindHelmRepository {
		direct.Build.ByRevision = false
	} else {
		chart.readFromRoot = readerIn(tree, ".")
	}
	return build(chart, direct)
}

func readerIn(tree chartbuild.Tree, dir string) func(string) ([]byte, error) {
	return func(name string) ([]byte, error) { return readBeside(tree, dir, name) }
}

// workTreeOf finds the git work tree around a folder, or else takes its parent. A
// link in a pull request must not reach the files of the machine that plans it.
func workTreeOf(dir string) (top, relative string, err error) {
	dir, err = filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", "", err
	}
	top = filepath.Dir(dir)
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, ".git")); err == nil {
			top = above
			break
		}
	}
	relative, err = filepath.Rel(top, dir)
	return top, filepath.ToSlash(relative), err
}
