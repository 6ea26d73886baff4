package source

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/memo"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// Resolver opens chart sources and reads values. Releases with equal sources
// share one.
type Resolver struct {
	Accounts     *cluster.Accounts
	Watches      *cluster.Watches
	Mirrors      *mirror.Set
	Repositories *chartrepo.Client
	Network      transport.Network
	Assembly     Assembly
	// MaxAge is how long a document at a URL is used before it is read again.
	MaxAge time.Duration
	// DefaultRef is followed where a git source names no ref.
	DefaultRef string
	// UpdateDependencies fetches the dependencies of git charts.
	UpdateDependencies bool
	// OwnNamespaceOnly refuses Secrets and ConfigMaps in other namespaces.
	OwnNamespaceOnly bool
	// OnChange is told the ID of a source whose chart may have changed. isLikely is false for a commit
	// that leaves the chart's own folder alone, and so can at most change files that the release reads elsewhere.
	OnChange func(id string, isLikely bool)

	// Objects finds what the source objects in the cluster say. It is nil if no Def names one.
	Objects   Objects
	Artifacts ArtifactOptions

	// Clock tells how old a Secret, a ConfigMap or a document is.
	Clock clock.PassiveClock

	objects   memo.Table[objectKey, objectBody]
	documents memo.Table[string, []byte]
	artifacts memo.Table[string, *chartbuild.Chart]

	mu   sync.Mutex
	open map[string]*sharedSource
}

// Objects are the objects in the cluster that say where charts come from.
type Objects interface {
	// Locate returns where the chart of an object is now. It tells reading of each object just
	// before it reads it. With or without an error, it reports whether all of those are watched.
	Locate(ctx context.Context, object model.ChartObject, reading func(model.ChartObject)) (_ model.ChartSource, watched bool, _ error)
	// LocateForPlan is Locate with the files laid over the cluster. inWorkTree tells the git charts that
	// need no fetch, and unknown hears of what cannot be found out from here.
	LocateForPlan(ctx context.Context, object model.ChartObject, files *model.Files, inWorkTree func(*model.GitChart) bool, unknown func(string)) (model.ChartSource, error)
	Close()
}

// Close stops the watches on source objects.
func (r *Resolver) Close() {
	if r.Objects != nil {
		r.Objects.Close()
	}
}

// Request is one reading of a HelmRelease's inputs.
type Request struct {
	Def *model.Def
	// NotBefore is the oldest that any input may be.
	NotBefore time.Time
	// Reading is told of each Secret, ConfigMap and source object just before it is read.
	Reading func(Object)
	// Unwatched, if set, is called if no watch would tell of a change to a source object.
	Unwatched func()
	// Again, if set, is told when the source is next due to be looked at.
	Again func(in time.Duration)

	// Files is set for a plan. Unknown must then be set too, and hears of each input that cannot be read from here.
	Files   *model.Files
	Unknown func(string)
}

// Expire forgets what nobody has asked for since the given time.
func (r *Resolver) Expire(unusedSince time.Time) {
	r.objects.Expire(unusedSince)
	r.documents.Expire(unusedSince)
	r.artifacts.Expire(unusedSince)
	r.Repositories.Expire(unusedSince)
}

// Chart is an assembled chart and where it came from.
type Chart struct {
	*chartbuild.Chart
	// Revision is the commit, the chart's version, or the revision of an artifact.
	Revision string
	// Commit is set for a chart from git, also by way of an artifact.
	Commit string
	// OCIDigest is set for a source whose digest is tracked.
	OCIDigest string
	// Outage is set if the source is down, and this is the last chart that it gave.
	Outage error
	// readFile reads a path from the chart's folder, or fails with fs.ErrNotExist.
	readFile func(name string) ([]byte, error)
	// readFromRoot is readFile from the top of a git repository, and nil for other sources.
	readFromRoot func(name string) ([]byte, error)
}

// ChartFiles returns a Chart that has nothing but files, for Values to read.
func ChartFiles(readFile func(name string) ([]byte, error)) Chart { return Chart{readFile: readFile} }

// ReadFile reads a path from the chart's folder, as a chartFileRef does.
func (c Chart) ReadFile(name string) ([]byte, error) { return c.readFile(name) }
