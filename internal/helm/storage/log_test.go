package storage

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
)

func TestRevisionIsAsOldAsHelmSays(t *testing.T) {
	deployed := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	restored, superseded := metav1.NewTime(deployed.Add(time.Hour)), metav1.NewTime(deployed.Add(2*time.Hour))
	encoded, err := encodeRecord(&Release{
		Info: Info{LastDeployed: hooks.Time{Time: deployed}}, Chart: &chart.Chart{Metadata: &chart.Metadata{}},
	})
	require.NoError(t, err)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: restored, ManagedFields: []metav1.ManagedFieldsEntry{{Time: &superseded}}},
		Data:       map[string][]byte{recordKey: encoded},
	}
	require.Equal(t, deployed, readStored(secret).MadeAt.UTC())
	secret.Data[recordKey] = []byte("damaged")
	require.Equal(t, restored.Time, readStored(secret).MadeAt)
}
