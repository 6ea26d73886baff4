package web

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
)

// userKept is how long a user's watches go on after the last request, so that the next page finds them.
const userKept = 2 * time.Minute

// user has the clients and the watches of one identity. All its pages share them.
type user struct {
	key     string
	clients *cluster.Clients
	fleet   *view.Fleet
	stop    func()
	// planning has room for one plan.
	planning chan struct{}
	// requests counts those under way, and begun all that there have been.
	requests, begun int
}

// users has those who are at a page, or were a moment ago.
type users struct {
	ctx       context.Context
	configFor func(identity) *rest.Config
	fleet     view.FleetOptions
	clock     clock.WithDelayedExecution

	mu     sync.Mutex
	active map[string]*user
}

func newUsers(ctx context.Context, options Options, configFor func(identity) *rest.Config) (*users, error) {
	own, err := cluster.NewClients(options.Config)
	// This is the one request that is not made as the user, who may have no right to it. The
	// names only tell where to ask for the user's rights, and are never shown.
	namespaces := func(ctx context.Context) (names []string, _ error) {
		list, err := own.Metadata.Resource(cluster.Namespaces).List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			return []string{options.HomeNamespace}, nil
		}
		if err != nil {
			return nil, err
		}
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
		return names, nil
	}
	return &users{
		ctx: ctx, configFor: configFor, clock: options.Clock, active: map[string]*user{},
		fleet: view.FleetOptions{APIs: options.APIs, Namespace: options.Namespace, Namespaces: namespaces, Clock: options.Clock},
	}, err
}

// acquire makes no request. release must follow, unless it fails.
func (u *users) acquire(who identity) (*user, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	key := fmt.Sprintf("%q %q", who.User, who.Groups)
	if u.active[key] == nil {
		clients, err := cluster.NewClients(u.configFor(who))
		if err != nil {
			return nil, err
		}
		ctx, stop := context.WithCancel(u.ctx)
		fleet, err := view.NewFleet(ctx, clients, u.fleet)
		if err != nil {
			stop()
			return nil, err
		}
		u.active[key] = &user{key: key, clients: clients, fleet: fleet, stop: stop, planning: make(chan struct{}, 1)}
	}
	acquired := u.active[key]
	acquired.requests++
	acquired.begun++
	return acquired, nil
}

func (u *users) release(released *user) {
	u.mu.Lock()
	released.requests--
	isIdle, begun := released.requests == 0, released.begun
	u.mu.Unlock()
	if !isIdle {
		return
	}
	u.clock.AfterFunc(userKept, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		if released.begun == begun {
			released.stop()
			delete(u.active, released.key)
		}
	})
}
