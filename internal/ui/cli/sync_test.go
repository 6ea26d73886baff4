package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	testclock "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

func TestSyncDoesNotWaitForWhatWentBeforeItsWatchBegan(t *testing.T) {
	// The API server has no "gone", and another object under the name "replaced".
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch query := r.URL.Query(); {
		case query.Has("sendInitialEvents"):
			w.WriteHeader(http.StatusBadRequest)
		case query.Has("watch"):
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, `{"apiVersion": "helm.fluxcd.io/v1", "kind": "HelmReleaseList", "metadata": {"resourceVersion": "2"},
				"items": [{"metadata": {"namespace": "shop", "name": "replaced", "uid": "new", "resourceVersion": "2"}}]}`)
		}
	}))
	defer server.Close()
	clients, err := cluster.NewClients(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	var chosen []*view.HelmRelease
	for _, name := range []string{"gone", "replaced"} {
		chosen = append(chosen, &view.HelmRelease{Def: &model.Def{Ref: model.Ref{Namespace: "shop", Name: name}, UID: types.UID(name)}})
	}

	var out strings.Builder
	a := &app{out: &screen{Writer: &out}, clock: testclock.NewFakeClock(time.Unix(1e9, 0))}
	require.Equal(t, exitCode(exitDifferent), a.awaitSync(t.Context(), clients, chosen, waitFlags{true, time.Minute}, model.ReasonSucceeded))
	require.Equal(t, "  0.0s  shop/gone: Deleted: the HelmRelease is gone\n  0.0s  shop/replaced: Deleted: the HelmRelease is gone\n", out.String())
}
