package rig

import (
	"context"
	"crypto/sha256"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// runDeployment makes the ReplicaSet that Helm's wait looks for. It makes a pod
// only where there is trouble to read from one.
func (s *standIn) runDeployment(ctx context.Context, t task) error {
	deployments := s.client.AppsV1().Deployments(t.namespace)
	deployment, err := deployments.Get(ctx, t.name, metav1.GetOptions{})
	if err != nil || deployment.Status.ObservedGeneration == deployment.Generation {
		return err
	}
	template, replicas := deployment.Spec.Template, *deployment.Spec.Replicas
	name := fmt.Sprintf("%s-%.4x", t.name, sha256.Sum256([]byte(string(deployment.UID)+template.String())))
	ready := replicas
	if imageSays(template.Spec, ImageMissing) {
		ready = 0
		if err := s.createPod(ctx, t.namespace, name, template); err != nil {
			return err
		}
	}
	replicaSets := s.client.AppsV1().ReplicaSets(t.namespace)
	set, err := replicaSets.Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template.Labels, OwnerReferences: []metav1.OwnerReference{
			*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment")),
		}},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: deployment.Spec.Selector, Template: template},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		set, err = replicaSets.Get(ctx, name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	set.Status = appsv1.ReplicaSetStatus{ObservedGeneration: set.Generation, Replicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready}
	if _, err := replicaSets.UpdateStatus(ctx, set, metav1.UpdateOptions{}); err != nil {
		return err
	}
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready,
	}
	if ready == replicas {
		// kstatus reads these, where Helm 3 looks at the ReplicaSet.
		deployment.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		}
	}
	_, err = deployments.UpdateStatus(ctx, deployment, metav1.UpdateOptions{})
	return err
}

func (s *standIn) createPod(ctx context.Context, namespace, name string, template corev1.PodTemplateSpec) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template.Labels}, Spec: template.Spec}
	pod.Spec.NodeName = nodeName
	if _, err := s.client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func (s *standIn) runJob(ctx context.Context, t task) error {
	jobs := s.client.BatchV1().Jobs(t.namespace)
	job, err := jobs.Get(ctx, t.name, metav1.GetOptions{})
	if err != nil || job.Status.StartTime != nil {
		return err
	}
	if err := s.createPod(ctx, t.namespace, fmt.Sprintf("%s-%.5s", t.name, job.UID), job.Spec.Template); err != nil {
		return err
	}
	job.Status.StartTime = new(metav1.Now())
	// The API server wants each final condition announced by another.
	end := func(reason string, kinds ...batchv1.JobConditionType) {
		for _, kind := range kinds {
			job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason})
		}
	}
	switch spec := job.Spec.Template.Spec; {
	case imageSays(spec, ImageMissing), imageSays(spec, ImageEndless):
		job.Status.Active = 1
	case imageSays(spec, ImageFailing):
		job.Status.Failed = 1
		end(batchv1.JobReasonBackoffLimitExceeded, batchv1.JobFailureTarget, batchv1.JobFailed)
	default:
		job.Status.Succeeded, job.Status.CompletionTime = 1, job.Status.StartTime
		end(batchv1.JobReasonCompletionsReached, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
	}
	_, err = jobs.UpdateStatus(ctx, job, metav1.UpdateOptions{})
	return err
}

func (s *standIn) runStatefulSet(ctx context.Context, t task) error {
	sets := s.client.AppsV1().StatefulSets(t.namespace)
	set, err := sets.Get(ctx, t.name, metav1.GetOptions{})
	if err != nil || set.Status.ObservedGeneration == set.Generation {
		return err
	}
	n, revision := *set.Spec.Replicas, fmt.Sprint(t.name, "-", set.Generation)
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation, CurrentRevision: revision, UpdateRevision: revision,
		Replicas: n, ReadyReplicas: n, AvailableReplicas: n, CurrentReplicas: n, UpdatedReplicas: n,
	}
	_, err = sets.UpdateStatus(ctx, set, metav1.UpdateOptions{})
	return err
}

func (s *standIn) bindClaim(ctx context.Context, t task) error {
	claims := s.client.CoreV1().PersistentVolumeClaims(t.namespace)
	claim, err := claims.Get(ctx, t.name, metav1.GetOptions{})
	if err != nil || claim.Status.Phase == corev1.ClaimBound {
		return err
	}
	claim.Status.Phase = corev1.ClaimBound
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}
