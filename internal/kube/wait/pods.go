package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

const (
	logLines = 10
	logBytes = 64 << 10
	// diagnosisTimeout keeps a dead kubelet from holding up a failure's report.
	diagnosisTimeout = 5 * time.Second
)

// podsOf returns the pods of a workload, newest first. They only add detail to
// a failure, so an error just means none.
func (w Waiter) podsOf(ctx context.Context, o *manifest.Object) []corev1.Pod {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", o.GetName()).String()}
	if o.ID().Kind != manifest.Pod {
		selector, ok := manifest.PodSelector(o)
		if !ok || o.Is(manifest.Service) {
			return nil
		}
		options = metav1.ListOptions{LabelSelector: selector.String()}
	}
	list, err := w.Clients.Core.CoreV1().Pods(o.GetNamespace()).List(ctx, options)
	if err != nil {
		return nil
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return list.Items
}

// podTrouble says what keeps one of a workload's pods from running, if anything.
func (w Waiter) podTrouble(ctx context.Context, o *manifest.Object) string {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	for _, pod := range w.podsOf(ctx, o) {
		if trouble := troubleOf(pod.Status); trouble != "" {
			return fmt.Sprintf("; pod %s: %s", pod.Name, strings.TrimSuffix(trouble, ": "))
		}
	}
	return ""
}

func troubleOf(status corev1.PodStatus) string {
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Reason + ": " + condition.Message
		}
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}

// logTail names a hook's newest pod and gives the end of its log, if it has one.
func (w Waiter) logTail(ctx context.Context, hook *manifest.Object) string {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	pods := w.podsOf(ctx, hook)
	if len(pods) == 0 {
		return ""
	}
	pod := pods[0]
	text, err := w.Clients.Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
		Container: failedContainer(pod), TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes)),
	}).DoRaw(ctx)
	if tail := strings.TrimSpace(string(text)); err == nil && tail != "" {
		return fmt.Sprintf("; the log of pod %s ends:\n%s", pod.Name, tail)
	}
	return fmt.Sprintf("; pod %s has no log to show", pod.Name)
}

func failedContainer(pod corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return container.Name
		}
	}
	return pod.Spec.Containers[0].Name
}
