package release

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestMethodAfter(t *testing.T) {
	const auto, client, server = model.ApplyAsBefore, model.ClientSideApply, model.ServerSideApply
	for _, c := range []struct {
		options      model.Apply
		before, want model.ApplyMethod
	}{
		{model.Apply{Method: auto}, server, server},
		{model.Apply{Method: auto}, client, client},
		{model.Apply{Method: auto}, "", client},
		{model.Apply{Method: auto, Force: true}, server, client},
		{model.Apply{Method: auto, Force: true, MethodOutranksForce: true}, server, server},
		{model.Apply{Method: server, Force: true, MethodOutranksForce: true}, "", server},
		{model.Apply{Method: client}, server, client},
	} {
		assert.Equal(t, c.want, methodAfter(c.options, c.before), "%+v", c)
	}
}

func TestWhatIsAMove(t *testing.T) {
	wanted := model.ReleaseID{Namespace: "records", Name: "web"}
	for name, c := range map[string]struct {
		installed        model.ReleaseID
		namespace, chart string
		moves            bool
	}{
		"nothing installed":       {chart: "other"},
		"in place":                {wanted, "shop", "hello", false},
		"another name":            {model.ReleaseID{Namespace: "records", Name: "old"}, "shop", "hello", true},
		"records elsewhere":       {model.ReleaseID{Namespace: "shop", Name: "web"}, "shop", "hello", true},
		"objects elsewhere":       {wanted, "old", "hello", true},
		"another chart":           {wanted, "shop", "other", true},
		"any chart is an upgrade": {wanted, "shop", "", false},
	} {
		def := &model.Def{Release: wanted, TargetNamespace: "shop", Installed: c.installed, InstalledNamespace: c.namespace, InstalledChart: c.chart}
		assert.Equal(t, c.moves, Request{Def: def, ChartName: "hello"}.Moves(), name)
	}
}
