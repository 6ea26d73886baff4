package source

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// Folder returns a source that delivers the chart in a folder on the disk, in place
// of the HelmRelease's own. It is assembled as if it had been committed.
func (r *Resolver) Folder(ctx context.Context, request Request, dir string) (Source, error) {
	chart := request.Def.Chart
	pullSecret, err := r.credentials(ctx, request, chart.PullSecret)
	if err != nil {
		return Source{}, err
	}
	from := &folderOrigin{
		dir: dir, repositories: r.Repositories, logins: hostLogins(pullSecret),
		fetchDependencies: r.UpdateDependencies && !chart.SkipDependencyUpdate, skipDigestCheck: chart.SkipDigestCheck,
	}
	if chart.Object != nil && chart.Object.Template != nil {
		from.template, from.valuesSuffix = *chart.Object.Template, "1"
		// A change to the files alone leaves the HelmChart's generation as it is.
		if history := request.Def.Reported.History; len(history) > 0 && strings.Contains(history[0].ChartVersion, "+") {
			from.valuesSuffix = history[0].ChartVersion[strings.LastIndexAny(history[0].ChartVersion, "+.")+1:]
		}
	}
	return Source{URL: dir, ID: transport.Fingerprint(dir, request.Def.Ref), open: func(func()) origin { return from }}, nil
}

type folderOrigin struct {
	dir               string
	repositories      *chartrepo.Client
	logins            map[string][]byte
	fetchDependencies bool
	skipDigestCheck   bool
	// template and valuesSuffix say how source-controller would build the chart.
	template     model.ChartTemplate
	valuesSuffix string
	root         *os.Root
}

func (f *folderOrigin) close() {
	if f.root != nil {
		f.root.Close()
	}
}

func (f *folderOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	f.close()
	top, dir, err := workTreeOf(f.dir)
	if err != nil {
		return Chart{}, err
	}
	f.root, err = os.OpenRoot(top)
	if err != nil {
		return Chart{}, err
	}
	var fetch chartbuild.Fetch
	if f.fetchDependencies {
		fetch = func(location, name, wanted string) ([]byte, error) {
			found, err := findPackage(ctx, f.repositories, f.logins, floating{repository: location, name: name, wanted: wanted}, notBefore)
			if err != nil {
				return nil, err
			}
			return f.repositories.Archive(ctx, checkedUnless(f.skipDigestCheck, found))
		}
	}
	tree := chartbuild.WorkTree(f.root)
	assembled, err := chartbuild.FromTree(tree, dir, fetch, chartbuild.AllowPadding(f.skipDigestCheck))
	if err != nil {
		return Chart{}, err
	}
	chart, direct := Chart{Chart: assembled, readFile: readerIn(tree, dir)}, model.DirectFetch{Build: f.template.Build, ValuesSuffix: f.valuesSuffix}
	if f.template.SourceKind == model.KindHelmRepository {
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
