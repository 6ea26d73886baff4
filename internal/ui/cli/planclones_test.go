package cli

import (
	"path/filepath"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestPlanInTheClonesThatCIMakes(t *testing.T) {
	t.Parallel()
	origin := newPullRequest(t, rig.Files{"apps/web.yaml": fluxV2("web", "")})
	origin.git("switch", "main")
	origin.commit(rig.Files{"README.md": "where the branch begins"})
	origin.git("switch", "--force-create", "change")
	origin.commit(rig.Files{"apps/web.yaml": fluxV2("web", "values: {greeting: ahoy}")})
	origin.git("switch", "main")
	origin.commit(rig.Files{"apps/theirs.yaml": fluxV2("theirs", "")})
	clone := func(args ...string) *pullRequest {
		p := &pullRequest{origin.Assertions, t, t.TempDir()}
		p.git(append(append([]string{"clone", "--branch=change", "--no-single-branch"}, args...), ".")...)
		return p
	}
	plan := func(p *pullRequest) string { return p.plan(1, "-f", "./apps", "--base=origin/main") }
	greets := func(p *pullRequest, what string) {
		out := plan(p)
		p.Contains(out, "+  greeting: ahoy", what)
		p.NotContains(out, "theirs", what)
	}

	greets(clone("--shared", origin.dir), "objects that are borrowed")
	greets(clone("--depth=2", "file://"+origin.dir), "a shallow clone that has the common ancestor")
	origin.Contains(plan(clone("--depth=1", "file://"+origin.dir)), "no common ancestor of HEAD and origin/main")

	sparse := clone(origin.dir)
	sparse.git("sparse-checkout", "set", "apps", "charts")
	greets(sparse, "a sparse checkout")

	merged := &pullRequest{origin.Assertions, t, filepath.Join(t.TempDir(), "linked")}
	sparse.git("worktree", "add", "--detach", merged.dir, "origin/main")
	merged.git("merge", "--no-ff", "--no-edit", "change")
	merged.Contains(plan(merged), "2 HelmReleases: 1 to upgrade, 1 unchanged", "a linked work tree, detached at a merge commit")
}
