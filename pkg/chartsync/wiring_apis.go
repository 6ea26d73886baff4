package chartsync

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// FluxV2Config has the flags and feature gates that concern only the HelmReleases of Flux 2.
type FluxV2Config = fluxv2.Settings

// connectAPIs makes an adapter for each API that the Config names.
func (s *services) connectAPIs(clients *cluster.Clients, config Config) error {
	config.FluxV2.NoCrossNamespaceRefs = config.NoCrossNamespaceRefs
	s.api = &apis{
		adapters: map[model.API]adapter{},
		readers:  map[model.API]claims.Reader{model.FluxV1: fluxv1.NewReader(clients), model.FluxV2: fluxv2.NewReader(clients, config.FluxV2)},
	}
	names := config.APIs
	if len(names) == 0 {
		names = []string{APIFluxV1}
	}
	for name := range sets.New(names...) {
		switch name {
		case APIFluxV1:
			s.api.adapters[model.FluxV1] = fluxV1{fluxv1.NewAdapter(clients, s.watches, fluxv1.Options{
				Namespace: config.Namespace, Shard: s.scope.shard, Logger: config.Logger, Clock: s.clock,
			})}
		case APIFluxV2:
			s.api.adapters[model.FluxV2] = fluxV2{fluxv2.NewAdapter(clients, s.watches, fluxv2.Options{
				Settings: config.FluxV2, Namespace: config.Namespace, Shard: s.scope.shard, Logger: config.Logger, Clock: s.clock,
			})}
		default:
			return fmt.Errorf("--apis: %q is not an API: use %s, %s or both", name, APIFluxV1, APIFluxV2)
		}
	}
	return nil
}

// Decode is the admission webhook's Decoder, for all the APIs that the loop acts on.
func (l *Loop) Decode(object []byte, namespace string) (*model.Def, error) {
	var kind metav1.TypeMeta
	if err := json.Unmarshal(object, &kind); err != nil {
		return nil, err
	}
	for api, adapter := range l.services.api.adapters {
		if api.Group() == kind.GroupVersionKind().Group {
			return adapter.Decode(object, namespace)
		}
	}
	return nil, nil
}

// fluxV1 is the adapter of Flux v1's API. Only the type of its reporters needs converting.
type fluxV1 struct{ *fluxv1.Adapter }

func (a fluxV1) Begin(ctx context.Context, ref model.Ref) (*model.Def, reporter, error) {
	return a.Adapter.Begin(ctx, ref)
}

func (a fluxV1) BeginVanished(ref model.Ref) (*model.Def, reporter) {
	return a.Adapter.BeginVanished(ref)
}

// fluxV2 is the same for Flux 2's API.
type fluxV2 struct{ *fluxv2.Adapter }

var _ readyExprChecker = fluxV2{}

func (a fluxV2) Begin(ctx context.Context, ref model.Ref) (*model.Def, reporter, error) {
	return a.Adapter.Begin(ctx, ref)
}

func (a fluxV2) BeginVanished(ref model.Ref) (*model.Def, reporter) {
	return a.Adapter.BeginVanished(ref)
}
