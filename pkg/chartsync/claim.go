package chartsync

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// claimer takes the claims of a pass. Package claims decides who gets them.
type claimer struct {
	claims   *claims.Manager
	accounts *cluster.Accounts
	managed  *managedReleases
}

// claim takes the release name and the chart source, or fails with a *claims.Conflict.
func (c *claimer) claim(ctx context.Context, p *pass) error {
	attempt, err := c.claims.Begin(p.def)
	if err != nil {
		return err
	}
	p.claims = attempt
	p.next.onChangeOf(recordsInput(p.def.Release))
	p.next.onChangeOf(leaseInput(attempt.Release.Lease))
	p.next.onChangeOf(leaseInput(attempt.Marked.Lease))
	p.next.onChangeOf(leaseInput(attempt.Source.Lease))
	return c.take(ctx, p)
}

func (c *claimer) take(ctx context.Context, p *pass) error {
	if !p.claims.HoldsBoth() {
		if err := c.checkAccess(ctx, p); err != nil {
			return err
		}
	}
	if p.claims.NeedsMarked() {
		allowed, err := c.mayDeploy(ctx, p)
		if err != nil {
			return err
		}
		p.claims.SkipMarked = !allowed
	}
	loss, err := p.claims.Take(ctx)
	if err != nil {
		return err
	}
	if loss == nil {
		p.claimed = p.def.Release
		c.managed.set(p.def.Ref, p.def.Release)
		return nil
	}
	p.next.onChangeOf(helmReleaseInput(loss.Holder))
	p.claimed = model.ReleaseID{}
	c.managed.clear(p.def.Ref)
	if loss.Installed != nil {
		p.outcome.SetInstalled(*loss.Installed)
	}
	return loss.Conflict
}

// clientsOf returns the clients that are asked for the account's rights. If a kubeconfig's server
// says that it is the operator's own cluster, that cluster is asked, and not the server.
func (c *claimer) clientsOf(p *pass) *cluster.Clients {
	if p.cluster.id == "" {
		return c.accounts.For(p.def)
	}
	return p.cluster.accounts.For(p.def)
}

// checkAccess keeps a tenant from claiming, and so blocking, what it could not install.
func (c *claimer) checkAccess(ctx context.Context, p *pass) error {
	err := c.clientsOf(p).MayCreate(ctx, cluster.Secrets, p.def.Release.Namespace)
	if _, denied := errors.AsType[*cluster.DeniedError](err); denied {
		return &failure{reason: model.ReasonAccessDenied,
			err: fmt.Errorf("%w, where Helm keeps its records: bind it to a role there, or set spec.serviceAccountName", err)}
	}
	return err
}

// mayDeploy keeps a tenant from blocking a release name in a target namespace in which it has no
// rights. Which kinds its chart has is not known yet, so the commonest stand for them.
func (c *claimer) mayDeploy(ctx context.Context, p *pass) (bool, error) {
	for _, resource := range []schema.GroupVersionResource{cluster.ConfigMaps, appsv1.SchemeGroupVersion.WithResource("deployments")} {
		err := c.clientsOf(p).MayCreate(ctx, resource, p.def.TargetNamespace)
		if _, denied := errors.AsType[*cluster.DeniedError](err); !denied {
			return err == nil, err
		}
	}
	return false, nil
}

// confirm makes sure that the pass still has its claims, as far as the watches show. It
// takes them again if a Lease was deleted meanwhile.
func (c *claimer) confirm(ctx context.Context, p *pass) error { return c.confirmOrTake(ctx, p, false) }

// confirmBeforeWrite is confirm, but asks the API server about a source that others compete for.
func (c *claimer) confirmBeforeWrite(ctx context.Context, p *pass) error {
	return c.confirmOrTake(ctx, p, true)
}

func (c *claimer) confirmOrTake(ctx context.Context, p *pass, beforeWrite bool) error {
	if p.claims == nil {
		// The pass is over a deleted HelmRelease.
		return nil
	}
	held, err := p.claims.Confirm(ctx, beforeWrite)
	if held || err != nil {
		return err
	}
	return c.take(ctx, p)
}
