package view

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

const (
	controllerName       = "helm-controller"
	defaultFluxNamespace = "flux-system"
	featureGatesFlag     = "--feature-gates"
)

// FlagReader returns the settings that the daemon would have with these arguments and this
// environment, or the error with which it would refuse to start. It has no other effect.
type FlagReader func(args []string, getenv func(string) string) (chartsync.Config, error)

// Controller is one Deployment of helm-controller.
type Controller struct {
	Deployment string `json:"deployment"`
	Replicas   int32  `json:"replicas"`
	// CarryOver has the flags without which the operator would treat its HelmReleases differently.
	CarryOver []string `json:"carryOver,omitempty"`
	// Refused has those with which the operator would not start. The verdicts are made without them.
	Refused []RefusedFlag `json:"refused,omitempty"`

	config chartsync.Config
	// unelected is set if it holds no Lease while it runs.
	unelected bool
}

// RefusedFlag is a flag, or one feature gate, and what the operator says to it.
type RefusedFlag struct {
	Flag string `json:"flag"`
	Why  string `json:"why"`
}

// carriedFlags decide which objects are acted on, with whose rights, what they mean, and who hears of them.
var carriedFlags = []string{
	"--no-cross-namespace-refs", "--default-service-account", "--insecure-kubeconfig-exec", "--insecure-kubeconfig-tls",
	"--watch-label-selector", "--watch-all-namespaces", featureGatesFlag, "--override-manager", "--events-addr",
}

func (c *Controller) watches(hr *HelmRelease) bool {
	selector, err := labels.Parse(c.config.LabelSelector)
	return err == nil && selector.Matches(labels.Set(hr.Labels)) && (c.config.Namespace == "" || c.config.Namespace == hr.Ref.Namespace)
}

// findControllers takes "" for all namespaces. Shards and other distributions of Flux have
// names and labels of their own, so it goes through all Deployments.
func findControllers(ctx context.Context, clients *cluster.Clients, namespace string, read FlagReader, more []string) (found []*Controller, _ error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := clients.Core.AppsV1().Deployments(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			if container := controllerIn(&page.Items[i]); container != nil {
				found = append(found, describeController(&page.Items[i], container, read, more))
			}
		}
		if page.Continue == "" {
			return found, nil
		}
		options.Continue = page.Continue
	}
}

// controllerIn returns nil for a Deployment of anything else.
func controllerIn(deployment *appsv1.Deployment) *corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	labelled := deployment.Labels["app.kubernetes.io/component"] == controllerName
	for i, container := range containers {
		image, _, _ := strings.Cut(strings.ReplaceAll(path.Base(container.Image), "@", ":"), ":")
		// Other projects have images of the same name. Flux calls the container "manager".
		if container.Name == "manager" && (labelled || strings.Contains(image, controllerName)) {
			return &containers[i]
		}
		if image == controllerName && (labelled || strings.Contains(container.Image, "flux")) {
			return &containers[i]
		}
	}
	return nil
}

// describeController tries the flags one by one, to find all that the operator refuses.
// more are the user's own flags, which come last.
func describeController(deployment *appsv1.Deployment, container *corev1.Container, read FlagReader, more []string) *Controller {
	c := &Controller{Deployment: deployment.Namespace + "/" + deployment.Name, Replicas: ptr.Deref(deployment.Spec.Replicas, 1), unelected: true}
	env := environmentOf(deployment, container)
	getenv := func(name string) string { return env[name] }
	accepted := []string{"--apis=" + chartsync.APIFluxV2}
	c.config, _ = read(slices.Concat(accepted, more), func(string) string { return "" }) // The caller has checked these.
	for _, flag := range splitFlags(slices.Concat(container.Command, container.Args)) {
		name, value, hasValue := strings.Cut(flag, "=")
		if name == "--enable-leader-election" {
			c.unelected = value == "false"
		}
		tried := append(slices.Clone(accepted), expand(flag, env))
		config, err := read(slices.Concat(tried, more), getenv)
		if err != nil {
			c.Refused = append(c.Refused, RefusedFlag{Flag: shownFlag(flag), Why: redact.Presentable(err.Error())})
			continue
		}
		accepted, c.config = tried, config
		isDefault := name == "--watch-all-namespaces" && (!hasValue || value == "true")
		if slices.Contains(carriedFlags, name) && !isDefault {
			c.CarryOver = append(c.CarryOver, redact.Presentable(flag))
		}
	}
	return c
}

// shownFlag leaves out the value of a flag that is refused. Nothing is known of that, so it may be a secret.
func shownFlag(flag string) string {
	if name, _, _ := strings.Cut(flag, "="); name != featureGatesFlag {
		flag = name
	}
	return redact.Presentable(flag)
}

// splitFlags returns each flag as one word, and each feature gate as a flag of its own.
func splitFlags(args []string) (flags []string) {
	var joined []string
	for _, arg := range args {
		if last := len(joined) - 1; strings.HasPrefix(arg, "-") && arg != "--" {
			joined = append(joined, arg)
		} else if last >= 0 && !strings.Contains(joined[last], "=") {
			joined[last] += "=" + arg
		}
	}
	for _, flag := range joined {
		gates, isGates := strings.CutPrefix(flag, featureGatesFlag+"=")
		if !isGates {
			flags = append(flags, flag)
			continue
		}
		for gate := range strings.FieldsFuncSeq(gates, func(r rune) bool { return r == ',' }) {
			flags = append(flags, featureGatesFlag+"="+strings.TrimSpace(gate))
		}
	}
	return flags
}

// environmentOf has the variables whose values the Deployment itself tells.
func environmentOf(deployment *appsv1.Deployment, container *corev1.Container) map[string]string {
	env := map[string]string{}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = expand(variable.Value, env)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			env[variable.Name] = deployment.Namespace
		}
	}
	return env
}

var variableReference = regexp.MustCompile(`\$\(\w+\)`)

// expand replaces each $(NAME) that env has, as the kubelet does.
func expand(text string, env map[string]string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if value, known := env[reference[2:len(reference)-1]]; known {
			return value
		}
		return reference
	})
}

// liveLeases names the leader Leases that helm-controller holds in a namespace. With "", it
// looks in all, or else in Flux's usual one.
func liveLeases(ctx context.Context, clients *cluster.Clients, namespace string, now time.Time) ([]string, error) {
	// A large cluster has thousands of Leases for its nodes.
	options := metav1.ListOptions{FieldSelector: "metadata.namespace!=" + corev1.NamespaceNodeLease}
	list, err := clients.Core.CoordinationV1().Leases(namespace).List(ctx, options)
	if apierrors.IsForbidden(err) && namespace == "" {
		return liveLeases(ctx, clients, defaultFluxNamespace, now)
	}
	if err != nil {
		return nil, err
	}
	live := []string{}
	for i := range list.Items {
		if lease := &list.Items[i]; fluxv2.LeaseExpiry(lease).After(now) {
			live = append(live, fmt.Sprintf("%s/%s", lease.Namespace, lease.Name))
		}
	}
	return live, nil
}
