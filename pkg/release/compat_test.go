package release

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

func TestReleasedConflictErrorIsFoundAmongCauses(t *testing.T) {
	until := time.Unix(1e9, 0)
	err := actionError(model.Install, fmt.Errorf("binding: %w", &objects.ConflictError{ReservedUntil: until}))
	conflict, found := errors.AsType[*ConflictError](err)
	require.True(t, found)
	require.Equal(t, until, conflict.ReservedUntil)
	require.ErrorContains(t, err, conflict.Error())

	_, found = errors.AsType[*ConflictError](actionError(model.Install, errors.New("refused")))
	require.False(t, found)
}
