package rig

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// The stand-in runs nothing. A word in a container's image says how it fares;
// any other becomes ready, or ends well if it is a Job or a bare Pod.
const (
	// ImageMissing can never be pulled.
	ImageMissing = "missing"
	// ImageFailing ends with exit code 1.
	ImageFailing = "failing"
	// ImageEndless keeps running.
	ImageEndless = "endless"

	nodeName = "stand-in"
)

// standIn plays the kubelet, and the controllers of Deployments and Jobs.
type standIn struct {
	client kubernetes.Interface
	queue  workqueue.TypedRateLimitingInterface[task]
}

type task struct{ kind, namespace, name string }

// StartKubelet gives workloads a status, and pods a log, until ctx ends.
func (c *Cluster) StartKubelet(ctx context.Context) error {
	return c.StartKubeletFor(ctx, "Deployment", "Job", "Pod")
}

// StartKubeletFor is StartKubelet for some of its three kinds, or also for StatefulSet and
// PersistentVolumeClaim, which are ready at once. It leaves the others alone.
func (c *Cluster) StartKubeletFor(ctx context.Context, kinds ...string) error {
	s := &standIn{client: c.Core, queue: workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[task](10*time.Millisecond, time.Second))}
	if err := s.serveLogs(ctx); err != nil {
		return err
	}
	config := rest.CopyConfig(c.Config)
	config.Timeout = 0
	watcher, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(watcher, 0)
	informerOf := map[string]func() cache.SharedIndexInformer{
		"Deployment":            factory.Apps().V1().Deployments().Informer,
		"Job":                   factory.Batch().V1().Jobs().Informer,
		"Pod":                   factory.Core().V1().Pods().Informer,
		"StatefulSet":           factory.Apps().V1().StatefulSets().Informer,
		"PersistentVolumeClaim": factory.Core().V1().PersistentVolumeClaims().Informer,
	}
	for _, kind := range kinds {
		informer := informerOf[kind]()
		add := func(item any) {
			s.queue.Add(task{kind, item.(metav1.Object).GetNamespace(), item.(metav1.Object).GetName()})
		}
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, item any) { add(item) }}); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	context.AfterFunc(ctx, s.queue.ShutDown)
	for range 4 {
		go s.work(ctx)
	}
	return nil
}

func (s *standIn) work(ctx context.Context) {
	runners := map[string]func(context.Context, task) error{
		"Deployment": s.runDeployment, "Job": s.runJob, "Pod": s.runPod, "StatefulSet": s.runStatefulSet, "PersistentVolumeClaim": s.bindClaim,
	}
	for {
		next, shutDown := s.queue.Get()
		if shutDown {
			return
		}
		if err := runners[next.kind](ctx, next); err != nil && !apierrors.IsNotFound(err) {
			s.queue.AddRateLimited(next)
		}
		s.queue.Done(next)
	}
}

// serveLogs registers a node from which the API server can fetch pods' logs.
func (s *standIn) serveLogs(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "starting\nlast words of %s\n", r.PathValue("container"))
	})
	server := httptest.NewTLSServer(mux)
	context.AfterFunc(ctx, server.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(server.Listener.Addr().(*net.TCPAddr).Port)
	_, err := s.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}

func imageSays(spec corev1.PodSpec, word string) bool {
	return strings.Contains(spec.Containers[0].Image, word)
}

func (s *standIn) runPod(ctx context.Context, t task) error {
	pods := s.client.CoreV1().Pods(t.namespace)
	pod, err := pods.Get(ctx, t.name, metav1.GetOptions{})
	switch {
	case err != nil:
		return err
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, t.name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: t.name}, Target: corev1.ObjectReference{Name: nodeName}}, metav1.CreateOptions{})
	case len(pod.Status.ContainerStatuses) > 0:
		return nil
	}
	container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name}
	switch {
	case imageSays(pod.Spec, ImageMissing):
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "no such image"}
	case imageSays(pod.Spec, ImageEndless):
		pod.Status.Phase, container.State.Running = corev1.PodRunning, &corev1.ContainerStateRunning{}
	case imageSays(pod.Spec, ImageFailing):
		pod.Status.Phase, container.State.Terminated = corev1.PodFailed, &corev1.ContainerStateTerminated{ExitCode: 1}
	default:
		pod.Status.Phase, container.State.Terminated = corev1.PodSucceeded, &corev1.ContainerStateTerminated{}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
