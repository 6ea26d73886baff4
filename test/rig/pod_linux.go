package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// imageUser is the user and the group of the Dockerfile.
const imageUser = 65532

// StartPod runs the operator as a kubelet would run the first container of a pod:
// with its arguments, environment, volumes and user, and its ServiceAccount's token
// at the usual path. A root folder of its own stands in for the container. The pod
// has no network of its own, so each port that it listens on must be in loopback,
// which gives the address to use in its place.
func (c *Cluster) StartPod(ctx context.Context, o *Operator, pod *corev1.Pod, loopback map[int32]string) error {
	container, root := pod.Spec.Containers[0], filepath.Join(o.Dir, "rootfs")
	if err := errors.Join(writeImage(root, o.Binary), c.writeVolumes(ctx, root, pod)); err != nil {
		return err
	}
	args, argsErr := onLoopback(container.Args, loopback)
	env, envErr := c.environment(pod)
	if err := errors.Join(argsErr, envErr); err != nil {
		return err
	}
	command := &exec.Cmd{Path: podProgram, Args: append([]string{podProgram}, args...), Env: env, Dir: "/"}
	command.SysProcAttr = confined(root, pod.Spec.SecurityContext)
	var err error
	o.Process, err = StartProcess(command, filepath.Join(o.Dir, "operator.log"))
	if err != nil {
		return fmt.Errorf("a pod needs root, or user namespaces: %w", err)
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		named := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Name == probe.HTTPGet.Port.StrVal })
		if named < 0 {
			return fmt.Errorf("the container has no port %s to probe", &probe.HTTPGet.Port)
		}
		o.URL = "http://" + loopback[container.Ports[named].ContainerPort]
		if err := o.Await(ctx, func() error {
			_, err := o.Request(http.MethodGet, probe.HTTPGet.Path)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func onLoopback(args []string, loopback map[int32]string) ([]string, error) {
	args = slices.Clone(args)
	listeners := []string{"--listen"}
	if slices.ContainsFunc(args, namesFluxV2.MatchString) {
		listeners = append(listeners, "--metrics-addr", "--health-addr")
	}
	for _, flag := range listeners {
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag+"=") }) {
			return nil, fmt.Errorf("without %s the operator would listen on every address", flag)
		}
	}
	for i, arg := range args {
		flag, address, _ := strings.Cut(arg, "=")
		if listens := flag == "--admission-listen" || flag == "--ui-listen" || slices.Contains(listeners, flag); !listens || address == "0" {
			continue
		}
		port, _ := strconv.ParseInt(strings.TrimPrefix(address, ":"), 10, 32)
		if loopback[int32(port)] == "" {
			return nil, fmt.Errorf("%s is not a port of the pod's address that was given one on loopback", arg)
		}
		args[i] = flag + "=" + loopback[int32(port)]
	}
	return args, nil
}

func (c *Cluster) environment(pod *corev1.Pod) ([]string, error) {
	container := pod.Spec.Containers[0]
	server, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	env := []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(), "GORACE=atexit_sleep_ms=0"}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory":
			variable.Value = strconv.FormatInt(container.Resources.Limits.Memory().Value()/max(from.ResourceFieldRef.Divisor.Value(), 1), 10)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			variable.Value = pod.Namespace
		default:
			return nil, fmt.Errorf("the rig cannot supply $%s", variable.Name)
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env, nil
}

// confined needs no privilege: anyone but root gets the pod's user, and the right
// to change the root folder, from a user namespace.
func confined(root string, user *corev1.PodSecurityContext) *syscall.SysProcAttr {
	attributes := childAttributes()
	attributes.Chroot = root
	uid, gid := ptr.Deref(user.RunAsUser, imageUser), ptr.Deref(user.RunAsGroup, imageUser)
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if user.FSGroup != nil {
			attributes.Credential.Groups = []uint32{uint32(*user.FSGroup)}
		}
		return attributes
	}
	attributes.Cloneflags = syscall.CLONE_NEWUSER
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: int(uid), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: int(gid), HostID: os.Getegid(), Size: 1}}
	return attributes
}
