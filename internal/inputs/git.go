package inputs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fluxcd/pkg/git"

	"github.com/helmoperator/helm-operator/internal/assemble"
	"github.com/helmoperator/helm-operator/internal/worker"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// gitOrigin exports one folder from the commits of one ref.
type gitOrigin struct {
	follower *mirror.Follower
	remote   mirror.Remote
	dir      string

	mu        sync.Mutex
	latest    Chart
	footprint mirror.Footprint
}

func (g *gitOrigin) close() { g.follower.Close() }

func (g *gitOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	commit, err := g.commit(ctx, notBefore)
	if err != nil {
		return Chart{}, err
	}
	revision := commit.Hash.String()

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.latest.Revision == revision {
		return g.latest, nil
	}
	if g.latest.Chart != nil && g.follower.Tree(commit).Matches(g.footprint) {
		g.latest.Revision = revision
		return g.latest, nil
	}
	tree := g.follower.Tree(commit)
	assembled, err := g.assemble(tree)
	if err != nil {
		return Chart{}, fmt.Errorf("chart %s in %s at %.7s: %w", g.dir, g.remote, revision, err)
	}
	g.latest, g.footprint = Chart{Chart: assembled, Revision: revision}, tree.Footprint()
	return g.latest, nil
}

func (g *gitOrigin) commit(ctx context.Context, notBefore time.Time) (commit *git.Commit, err error) {
	if g.follower.Fresh(notBefore) {
		return g.follower.Commit(ctx, notBefore)
	}
	err = worker.Wait(ctx, func(ctx context.Context) error {
		commit, err = g.follower.Commit(ctx, notBefore)
		return err
	})
	return commit, err
}

func (g *gitOrigin) assemble(tree *mirror.Tree) (*assemble.Chart, error) {
	files, err := assemble.Export(tree, g.dir)
	if err != nil {
		return nil, err
	}
	return assemble.New(files)
}
