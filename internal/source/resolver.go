package source

import (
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
	// MaxAge is how long a document at a URL is used before it is read again.
	MaxAge time.Duration
	// DefaultRef is followed where a git source names no ref.
	DefaultRef string
	// UpdateDependencies fetches the dependencies of git charts.
	UpdateDependencies bool
	// OwnNamespaceOnly refuses Secrets and ConfigMaps in other namespaces.
	OwnNamespaceOnly bool
	// OnChange is told the ID of a source whose chart may have changed.
	OnChange func(id string)

	// Objects finds what the source objects in the cluster say. It is nil if no Def names one.
	Objects Objects

	// Clock tells how old a Secret, a ConfigMap or a document is.
	Clock clock.PassiveClock

	objects   memo.Table[objectKey, objectBody]
	documents memo.Table[string, []byte]

	mu   sync.Mutex
	open map[string]*sharedSource
}

// Objects are the objects in the cluster that say where charts come from.
type Objects interface {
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
	// Reading is told of each Secret and ConfigMap just before it is read.
	Reading func(Object)
}

// Expire forgets what nobody has asked for since the given time.
func (r *Resolver) Expire(unusedSince time.Time) {
	r.objects.Expire(unusedSince)
	r.documents.Expire(unusedSince)
	r.Repositories.Expire(unusedSince)
}

// Chart is an assembled chart and where it came from.
type Chart struct {
	*chartbuild.Chart
	// Revision is the commit, or the chart's version.
	Revision string
	// Outage is set if the source is down, and this is the last chart that it gave.
	Outage error
	// readFile reads a path from the chart's folder, or fails with fs.ErrNotExist.
	readFile func(name string) ([]byte, error)
}

// ChartFiles returns a Chart that has nothing but files, for Values to read.
func ChartFiles(readFile func(name string) ([]byte, error)) Chart { return Chart{readFile: readFile} }
