package chartsync

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// apis has the HelmReleases of all APIs. Each method is the adapters' of the same name.
type apis struct {
	// adapters has the APIs that this operator acts on.
	adapters map[model.API]adapter
	// readers has every API. Another operator may act on the rest, and its claims count too.
	readers map[model.API]claims.Reader
}

// names returns the APIs that this operator acts on, in a fixed order.
func (a *apis) names() []model.API { return slices.Sorted(maps.Keys(a.adapters)) }

// each returns their adapters.
func (a *apis) each() (all []adapter) {
	for _, api := range a.names() {
		all = append(all, a.adapters[api])
	}
	return all
}

func (a *apis) Fetch(ctx context.Context, ref model.Ref) (*model.Def, error) {
	reader := a.readers[ref.API]
	if reader == nil {
		return nil, apierrors.NewForbidden(schema.GroupResource{Resource: "helmreleases"}, ref.String(), fmt.Errorf("this version does not know the API %q", ref.API))
	}
	return reader.Fetch(ctx, ref)
}

func (a *apis) FetchAll(ctx context.Context, namespace string) (all []*model.Def, _ error) {
	for api, reader := range a.readers {
		defs, err := reader.FetchAll(ctx, namespace)
		unavailable := apierrors.IsNotFound(err) || (apierrors.IsForbidden(err) && a.adapters[api] == nil)
		if err != nil && !unavailable {
			return nil, err
		}
		all = append(all, defs...)
	}
	return all, nil
}

func (a *apis) Cached(ref model.Ref) *model.Def {
	if one := a.adapters[ref.API]; one != nil {
		return one.Cached(ref)
	}
	return nil
}

func (a *apis) Newest(ref model.Ref) *model.Def {
	if one := a.adapters[ref.API]; one != nil {
		return one.Newest(ref)
	}
	return nil
}

func (a *apis) List() (all []*model.Def) {
	for _, one := range a.adapters {
		all = append(all, one.List()...)
	}
	return all
}

func (a *apis) Index(name string, values func(*model.Def) []string) {
	for _, one := range a.adapters {
		one.Index(name, values)
	}
}

func (a *apis) ByIndex(name, value string) (all []*model.Def) {
	for _, one := range a.adapters {
		all = append(all, one.ByIndex(name, value)...)
	}
	return all
}

func (a *apis) OnChange(fn func(before, after *model.Def)) {
	for _, one := range a.adapters {
		one.OnChange(fn)
	}
}

func (a *apis) Begin(ctx context.Context, ref model.Ref) (*model.Def, reporter, error) {
	return a.adapters[ref.API].Begin(ctx, ref)
}

func (a *apis) CheckReadyExpr(ctx context.Context, self *model.Def, dependency model.Ref) (model.ReadyExprResult, error) {
	return a.adapters[self.Ref.API].(readyExprChecker).CheckReadyExpr(ctx, self, dependency)
}

func (a *apis) Distrust(ref model.Ref) { a.adapters[ref.API].Distrust(ref) }

func (a *apis) Forget(ref model.Ref) { a.adapters[ref.API].Forget(ref) }

func (a *apis) SetFinalizer(ctx context.Context, def *model.Def, present bool) error {
	return a.adapters[def.Ref.API].SetFinalizer(ctx, def, present)
}

func (a *apis) StartEvents() (stop func()) {
	var stops []func()
	for _, one := range a.adapters {
		stops = append(stops, one.StartEvents())
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}
