package model

// KubeConfig names the Secret, in the HelmRelease's namespace, that has the kubeconfig of another cluster.
type KubeConfig struct {
	Secret string
	// Key is empty for the first of "value" and "value.yaml" that the Secret has.
	Key string
}
