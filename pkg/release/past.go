package release

import (
	"fmt"
	"slices"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/util/sets"
)

// past is what a release may have in the cluster: the objects of its last
// successful revision and of every attempt since.
type past struct {
	// objects holds one entry per object, in the order of the newest manifests.
	objects []*object
	// versions holds each object's forms, newest first.
	versions map[objectID][]*object
	// deployed holds the objects of the successful revision.
	deployed   sets.Set[objectID]
	deployedAt time.Time
}

// readPast must run before the action stores a revision of its own.
func (s *session) readPast() error {
	s.past = &past{versions: map[objectID][]*object{}, deployed: sets.New[objectID]()}
	for _, each := range slices.Backward(s.history.current()) {
		stored, err := s.load(s.ctx, each.version)
		if err != nil {
			return err
		}
		objects, err := s.read(stored.release.Manifest, applied)
		if err != nil {
			return fmt.Errorf("revision %d: %w", each.version, err)
		}
		// An uninstall replaces the status of the revision that it removes, and
		// only a deployed one is ever adopted.
		wasDeployed := each.succeeded() || (each.status == helmrelease.StatusUninstalling && each.action == adopted)
		if s.past.add(objects, wasDeployed); wasDeployed {
			s.past.deployedAt = each.writtenAt
		}
		if each.succeeded() && !stored.unreadable {
			break
		}
	}
	return nil
}

func (p *past) add(objects []*object, deployed bool) {
	for _, o := range objects {
		if p.versions[o.id()] == nil {
			p.objects = append(p.objects, o)
		}
		p.versions[o.id()] = append(p.versions[o.id()], o)
		if deployed {
			p.deployed.Insert(o.id())
		}
	}
}
