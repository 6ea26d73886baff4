package rig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	podProgram = "/helm-operator"
	accountDir = "var/run/secrets/kubernetes.io/serviceaccount"
)

var libraryPath = regexp.MustCompile(`/\S+`)

// writeImage adds the C libraries that the race detector needs.
func writeImage(root, binary string) error {
	libraries, _ := output(exec.Command("ldd", binary)) // It fails on a static binary, which needs none.
	if err := (Files{"etc/hosts": "127.0.0.1 localhost\n"}).Write(root); err != nil {
		return err
	}
	for _, library := range libraryPath.FindAllString(libraries, -1) {
		if _, err := output(exec.Command("cp", "--parents", "--dereference", library, root)); err != nil {
			return err
		}
	}
	return os.Link(binary, filepath.Join(root, podProgram))
}

func (c *Cluster) writeVolumes(ctx context.Context, root string, pod *corev1.Pod) error {
	token, err := c.Core.CoreV1().ServiceAccounts(pod.Namespace).CreateToken(ctx, pod.Spec.ServiceAccountName, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	account := Files{"token": token.Status.Token, "ca.crt": string(c.Config.CAData), "namespace": pod.Namespace}
	if err := account.Under(accountDir).Write(root); err != nil {
		return err
	}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		// The API server has checked that the volume exists.
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if err := c.writeVolume(ctx, filepath.Join(root, mount.MountPath), pod, volume); err != nil {
			return fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

// writeVolume sets modes and the group as the kubelet does.
func (c *Cluster) writeVolume(ctx context.Context, dir string, pod *corev1.Pod, volume corev1.Volume) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if volume.EmptyDir != nil {
		return os.Chmod(dir, 0o777)
	}
	files, mode, err := c.readVolume(ctx, pod.Namespace, volume)
	if err != nil {
		return err
	}
	group := pod.Spec.SecurityContext.FSGroup
	if group != nil {
		mode |= 0o440
	}
	err = files.Write(dir)
	for name := range files {
		err = errors.Join(err, os.Chmod(filepath.Join(dir, name), mode))
		if group != nil && os.Geteuid() == 0 {
			err = errors.Join(err, os.Chown(filepath.Join(dir, name), 0, int(*group)))
		}
	}
	return err
}

func (c *Cluster) readVolume(ctx context.Context, namespace string, volume corev1.Volume) (Files, fs.FileMode, error) {
	switch {
	case volume.Secret != nil:
		secret, err := c.Core.CoreV1().Secrets(namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		return project(secret.Data, volume.Secret.Items), fs.FileMode(*volume.Secret.DefaultMode), err
	case volume.ConfigMap != nil:
		configMap, err := c.Core.CoreV1().ConfigMaps(namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		return project(configMap.Data, volume.ConfigMap.Items), fs.FileMode(*volume.ConfigMap.DefaultMode), err
	}
	return nil, 0, errors.New("the rig cannot mount its kind")
}

func project[T string | []byte](data map[string]T, items []corev1.KeyToPath) Files {
	files := Files{}
	for _, item := range items {
		files[item.Path] = string(data[item.Key])
	}
	if len(items) == 0 {
		for key, content := range data {
			files[key] = string(content)
		}
	}
	return files
}
