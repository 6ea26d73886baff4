package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/git"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/version"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// gitSpec is everything that decides what a git source delivers.
type gitSpec struct {
	Ref  mirror.Ref
	Dir  string
	Keys []string
	// FetchDependencies is false where they must be in the chart already.
	FetchDependencies bool
	SkipDigestCheck   bool
	// Logins holds only those that name their hosts. A bare password would go to
	// any repository that the chart chose to depend on.
	Logins map[string][]byte
	// Ignore is nil unless .sourceignore files, and then these patterns, leave files out of the chart.
	Ignore *string
}

func (r *Resolver) gitSource(ctx context.Context, request Request, pullSecret map[string][]byte, keys []string) (Source, error) {
	chart, from := request.Def.Chart, request.Def.Chart.Git
	secret, err := r.credentials(ctx, request, from.Secret)
	if err != nil {
		return Source{}, err
	}
	remote, err := mirror.NewRemote(from.URL, secret)
	if err != nil {
		return Source{}, err
	}
	spec := gitSpec{
		Ref:  mirror.Ref{Name: cmp.Or(from.Ref, r.DefaultRef), OrHead: from.Ref == ""},
		Keys: keys, FetchDependencies: r.UpdateDependencies && !chart.SkipDependencyUpdate, SkipDigestCheck: chart.SkipDigestCheck,
	}
	if from.Semver != "" {
		spec.Ref = mirror.Ref{Semver: from.Semver}
	}
	if chart.Direct != nil {
		spec.Ignore = &chart.Direct.Ignore
	}
	spec.Logins = hostLogins(pullSecret)
	spec.Dir, err = address.Path(from.Path)
	if err != nil {
		return Source{}, err
	}
	return Source{
		Git: true, URL: redact.URLs(remote.String()), Ref: cmp.Or(from.Semver, from.Ref, "its default branch"), ID: transport.Fingerprint(remote.ID(), spec),
		open: func(onChange changeHandler) origin {
			g := &gitOrigin{gitSpec: spec, remote: remote, repositories: r.Repositories, assembly: r.Assembly}
			g.follower = r.Mirrors.Follow(remote, spec.Ref, func() { onChange(g.folderHasChanged()) })
			return g
		},
	}, nil
}

func hostLogins(pullSecret map[string][]byte) map[string][]byte {
	if logins := pullSecret[chartrepo.DockerConfigKey]; logins != nil {
		return map[string][]byte{chartrepo.DockerConfigKey: logins}
	}
	return nil
}

// gitOrigin exports one folder from the commits of one ref.
type gitOrigin struct {
	gitSpec
	remote       mirror.Remote
	follower     *mirror.Follower
	repositories *chartrepo.Client
	assembly     Assembly

	// folder is what Dir held at the last commit that was heard of. It is nil until there is a chart.
	folder atomic.Pointer[mirror.Footprint]

	// busy guards the fields below.
	busy downloadLock
	// latest is the chart at commit. It was assembled from the files in footprint, and
	// with the versions in floating.
	latest    *chartbuild.Chart
	commit    *git.Commit
	footprint mirror.Footprint
	floating  []floating
	// outage is set if the repository of a floating dependency was down at the last look.
	outage error
}

// floating is a dependency with a range and no lock, which can move without a commit.
type floating struct{ repository, name, wanted, resolved string }

func (g *gitOrigin) close() { g.follower.Close() }

// folderHasChanged compares Dir at the ref's new commit with the one before. In any doubt it is true.
func (g *gitOrigin) folderHasChanged() (hasChanged bool) {
	before := g.folder.Load()
	if before == nil || !g.follower.Fresh(time.Time{}) {
		return true
	}
	// This runs on the mirror's goroutine. The pass that follows reports a malformed repository.
	defer func() { hasChanged = recover() != nil || hasChanged }()
	commit, err := g.follower.Commit(context.Background(), time.Time{})
	if err != nil {
		return true
	}
	now := g.folderAt(commit)
	g.folder.Store(&now)
	return !maps.Equal(*before, now)
}

func (g *gitOrigin) folderAt(commit *git.Commit) mirror.Footprint {
	tree := g.follower.Tree(commit)
	_, _ = tree.Stat(g.Dir) // The footprint also records a folder that is missing.
	return tree.Footprint()
}

func (g *gitOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	commit, err := g.head(ctx, notBefore)
	if err == nil {
		err = g.busy.lock(ctx)
	}
	if err != nil {
		return Chart{}, err
	}
	defer g.busy.unlock()
	// Passes get the lock in any order, and one that has waited must not take the chart back to an older commit.
	if newer, err := g.head(ctx, notBefore); err == nil {
		commit = newer
	}
	if err := g.advance(ctx, commit, notBefore); err != nil {
		return Chart{}, fmt.Errorf("chart %s in %s at %.7s: %w", g.Dir, g.remote, commit.Hash.String(), err)
	}
	reader := func(dir string) func(string) ([]byte, error) {
		return func(name string) ([]byte, error) {
			return readBeside(chartbuild.Commit(g.follower.Tree(commit)), dir, name)
		}
	}
	return Chart{Chart: g.latest, Revision: commit.Hash.String(), Commit: commit.Hash.String(), Outage: g.outage, readFile: reader(g.Dir), readFromRoot: reader(".")}, nil
}

func readBeside(tree chartbuild.Tree, dir, name string) ([]byte, error) {
	file, err := tree.Stat(dir + "/" + name)
	if err != nil {
		return nil, err
	}
	return chartbuild.ReadFile(tree, file)
}

func (g *gitOrigin) head(ctx context.Context, notBefore time.Time) (commit *git.Commit, err error) {
	if g.follower.Fresh(notBefore) {
		return g.follower.Commit(ctx, notBefore)
	}
	err = worker.Wait(ctx, func(ctx context.Context) error {
		commit, err = g.follower.Commit(ctx, notBefore)
		return err
	})
	return commit, err
}

// advance makes latest the chart of a commit. Most commits leave it as it is.
func (g *gitOrigin) advance(ctx context.Context, commit *git.Commit, notBefore time.Time) error {
	if g.Keys != nil && commit != g.commit {
		if err := mirror.Verify(commit, g.Keys); err != nil {
			return err
		}
	}
	g.outage = nil
	unchanged := g.latest != nil && (commit.Hash.String() == g.commit.Hash.String() || g.follower.Tree(commit).Matches(g.footprint))
	for _, dependency := range g.floating {
		if unchanged {
			found, err := findPackage(ctx, g.repositories, g.Logins, dependency, notBefore)
			if err != nil {
				return fmt.Errorf("dependency %s: %w", dependency.name, err)
			}
			unchanged, g.outage = found.ID() == dependency.resolved, cmp.Or(g.outage, found.Outage)
		}
	}
	if !unchanged {
		if err := g.assemble(ctx, commit, notBefore); err != nil {
			return transport.NoOutage(err)
		}
	}
	if g.commit == nil {
		g.folder.Store(new(g.folderAt(commit)))
	}
	g.commit = commit
	return nil
}

func (g *gitOrigin) assemble(ctx context.Context, commit *git.Commit, notBefore time.Time) error {
	ctx, options, end := g.assembly.begin(ctx, g.SkipDigestCheck)
	defer end()
	var (
		moving []floating
		fetch  chartbuild.Fetch
	)
	if g.FetchDependencies {
		fetch = func(repository, name, wanted string) ([]byte, error) {
			dependency := floating{repository: repository, name: name, wanted: wanted}
			found, err := findPackage(ctx, g.repositories, g.Logins, dependency, notBefore)
			if err != nil {
				return nil, err
			}
			if !version.Exact(wanted) {
				dependency.resolved = found.ID()
				moving, g.outage = append(moving, dependency), cmp.Or(g.outage, found.Outage)
			}
			return g.repositories.Archive(ctx, checkedUnless(g.SkipDigestCheck, found))
		}
	}
	tree := g.follower.Tree(commit)
	files := chartbuild.Commit(tree)
	if g.Ignore != nil {
		files = chartbuild.Ignoring(files, *g.Ignore)
	}
	assembled, err := chartbuild.FromTree(files, g.Dir, fetch, options...)
	if err == nil {
		g.latest, g.footprint, g.floating = assembled, tree.Footprint(), moving
	}
	return err
}

func findPackage(ctx context.Context, client *chartrepo.Client, logins map[string][]byte, dependency floating, notBefore time.Time) (*chartrepo.Package, error) {
	repository, err := openRepository(ctx, client, dependency.repository, dependency.name, logins)
	if err != nil {
		return nil, err
	}
	return client.Resolve(ctx, repository, dependency.name, dependency.wanted, notBefore)
}
