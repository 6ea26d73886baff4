package chartsync

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
	"github.com/helmoperator/helm-operator/pkg/release"
)

func TestErrorsAreClassified(t *testing.T) {
	cause := errors.New("boom")
	failed := func(action model.Action, err error) error {
		return fmt.Errorf("wrapped: %w", &release.ActionError{Action: release.Action(action), Err: err})
	}
	for name, row := range map[string]struct {
		err  error
		want failure
	}{
		"any error":        {cause, failure{}},
		"an install":       {failed(model.Install, cause), failure{stage: model.StageDeploy}},
		"a rollback":       {failed(model.Rollback, cause), failure{stage: model.StageRollback}},
		"a test":           {failed(model.Test, cause), failure{}},
		"another's object": {failed(model.Upgrade, &objects.ConflictError{}), failure{stage: model.StageDeploy, reason: model.ReasonResourceConflict}},
		"Tiller's release": {&release.TillerError{}, failure{reason: model.ReasonHelmVersionUnsupported, stalled: true}},
		"a release claim":  {&claims.Conflict{Key: claims.Key{Kind: claims.Release}}, failure{reason: model.ReasonReleaseClaimConflict, stalled: true}},
		"a chart claim":    {&claims.Conflict{Key: claims.Key{Kind: claims.Chart}}, failure{reason: model.ReasonChartClaimConflict, stalled: true}},
	} {
		row.want.err = row.err
		require.Equal(t, &row.want, classify(row.err), name)
	}
}
