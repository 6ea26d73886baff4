package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// AddRenderFlags adds the limits on rendering, which the operator and `plan` both take.
func AddRenderFlags(flags *pflag.FlagSet, config *chartsync.Config) {
	flags.DurationVar(&config.RenderTimeout, "render-timeout", render.DefaultTimeout, "most time for one render of a chart, not counting its lookups")
	config.RenderMemory = render.DefaultMemory
	flags.Var((*byteSize)(&config.RenderMemory), "render-memory", "most memory for one render of a chart; all renders together can use 1.5 times as much")
}

// CheckRenderFlags refuses limits within which no chart would render.
func CheckRenderFlags(config chartsync.Config) error {
	if config.RenderTimeout <= 0 {
		return fmt.Errorf("--render-timeout must be greater than zero, as its default %s is", render.DefaultTimeout)
	}
	if config.RenderMemory < render.MinMemory {
		return fmt.Errorf("--render-memory must be at least %s", new(byteSize(render.MinMemory)))
	}
	return nil
}

// byteSize is a flag's number of bytes, written as in Kubernetes.
type byteSize int64

func (b *byteSize) Type() string { return "quantity" }

func (b *byteSize) String() string {
	return resource.NewQuantity(int64(*b), resource.BinarySI).String()
}

func (b *byteSize) Set(text string) error {
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return errors.New("write a size like 512Mi or 2Gi")
	}
	*b = byteSize(quantity.Value())
	return nil
}
