package chartsync

import (
	"context"
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// leaveOldRelease deals with the installed release once the Def names another. Nothing
// happens to it before the new one is claimed, has passed the gates and has had a dry run.
func (r *remover) leaveOldRelease(ctx context.Context, p *pass, request release.Request) (model.GateVerdict, error) {
	old := p.def.Installed
	// This stores the old release's namespace, which a status of Flux v1 does not have.
	p.outcome.SetInstalled(old)
	hold, err := p.cluster.releases.CheckMove(ctx, request)
	if err != nil {
		return model.GateVerdict{}, err
	}
	if hold.Holds() {
		return hold, nil
	}
	if p.def.DeletionPolicy == model.DeletionUninstall {
		err = r.uninstallOld(ctx, p, old)
	} else {
		err = r.orphanOld(ctx, p, old)
	}
	if err != nil {
		return model.GateVerdict{}, err
	}
	p.outcome.SetInstalled(model.ReleaseID{})
	if p.def.InstalledMarked() == p.def.Marked() {
		// The CRDs know the new release by the old one's name.
		return model.GateVerdict{}, nil
	}
	return model.GateVerdict{}, p.cluster.bindings.GiveUp(ctx, p.def.InstalledMarked().Key())
}

func (r *remover) orphanOld(ctx context.Context, p *pass, old model.ReleaseID) error {
	owner, err := p.cluster.releases.OwnerOf(ctx, p.def, old)
	if err == nil && owner.IsRef(p.def.Ref) {
		warnOrphaned(p, fmt.Sprintf(
			"release %s is left running and is no longer managed: remove it with helm uninstall --namespace %s %s", old, old.Namespace, old.Name))
	}
	return err
}

func (r *remover) uninstallOld(ctx context.Context, p *pass, old model.ReleaseID) error {
	p.outcome.BegunMove = p.planID
	if err := p.report.MoveBegun(ctx, p.planID); err != nil {
		return err
	}
	done := p.activity.beginUninstallingOld()
	err := r.uninstall(ctx, p, old)
	done()
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*release.ActionError](err); ok && !failed.Unanswered() {
		// The uninstall was refused, and not cut short. The next try has to pass the gates again.
		p.outcome.BegunMove = ""
	}
	return &failure{reason: model.ReasonUninstallFailed, err: fmt.Errorf("removing the old release %s: %w", old, err)}
}
