package view

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/values"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Inspection is all that can be read about one HelmRelease. It holds no secret.
type Inspection struct {
	Explanation
	// RecordsError is why Helm's records could not be read. There are then no Objects and no Values,
	// and the Revisions are those that the status lists.
	RecordsError error
	// Revisions are the oldest first, and InService is the one that Objects and Values are of, or zero.
	Revisions []RevisionDetails
	InService int
	Objects   []ObjectState
	// ObjectsError is why there are no Objects although the records could be read.
	ObjectsError error
	// Values are masked, and in YAML.
	Values      string
	Events      []Event
	EventsError error
}

// Event is one of Kubernetes' Events about a HelmRelease.
type Event struct {
	UID types.UID
	// Time is when it last occurred, and Count how often it has.
	Time            time.Time
	Count           int
	Warning         bool
	Reason, Message string
}

// Inspect does not fail. What the user may not read is left out, with the error.
func Inspect(ctx context.Context, clients *cluster.Clients, hr *HelmRelease, now time.Time) *Inspection {
	ctx = redact.Attach(ctx)
	secrets, in, records := redact.From(ctx), &Inspection{}, &Records{hr: hr}
	maskValues(ctx, clients, hr)

	if !hr.Installed.IsZero() {
		in.RecordsError = inClusterOf(ctx, clients, hr, func(target *cluster.Clients) (err error) {
			records.stored, err = storage.ReadAll(ctx, target, hr.Installed.Key())
			if running := in.openRecords(ctx, records); running != nil {
				// The spec's values will not do where there is no record: only a manifest tells which of them go into a Secret.
				in.Values = diff.MaskedValues(ctx, running.Values)
				in.Objects, in.ObjectsError = objectsOf(ctx, target, hr, running)
			}
			return err
		})
	}
	in.Revisions = records.Details()

	var around surroundings
	around.history, around.historyErr = historyOf(hr, records.stored, in.RecordsError)
	around.readOthers(ctx, clients, hr, now)
	in.Explanation = explain(hr, around)
	if in.RecordsError != nil {
		for _, each := range slices.Backward(hr.Reported.History) {
			in.Revisions = append(in.Revisions, RevisionDetails{
				Revision: each.Version, Time: each.LastDeployed, Status: each.Status, Chart: each.ChartName, ChartVersion: each.ChartVersion, Cause: string(each.Action),
			})
		}
	}
	in.Events, in.EventsError = eventsOf(ctx, clients, hr)
	// helm-controller may have written these, and it masks nothing.
	in.Message, in.LastError = secrets.Scrub(in.Message), secrets.Scrub(in.LastError)
	return in
}

// maskValues has the secrets among a HelmRelease's present values masked under ctx, as far as the user may read them.
func maskValues(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) {
	secrets := redact.From(ctx)
	secrets.Merge(inlineSecrets(hr.Def))
	for _, from := range hr.ValuesFrom {
		if from.Kind != model.ValuesFromSecret {
			continue
		}
		if secret, err := clients.Core.CoreV1().Secrets(from.Namespace).Get(ctx, from.Name, metav1.GetOptions{}); err == nil && from.TargetPath != "" {
			secrets.Add(string(secret.Data[from.Key]))
		} else if err == nil {
			parsed, _ := values.Parse(secret.Data[from.Key]) // What cannot be parsed has reached no chart.
			secrets.AddAll(parsed)
		}
	}
}

// inlineSecrets collects what a spec's values have under sensitive keys.
func inlineSecrets(def *model.Def) *redact.Secrets {
	var inline map[string]any
	_ = json.Unmarshal(def.InlineValues, &inline) // There may be none.
	secrets := &redact.Secrets{}
	secrets.AddSensitive(inline)
	return secrets
}

// openRecords has the secrets of the revision in service masked under ctx, and those of the latest,
// which the status is about. It returns the one in service, or nil.
func (in *Inspection) openRecords(ctx context.Context, records *Records) (running *storage.Release) {
	history := records.history()
	if !history.IsInstalled() {
		return nil
	}
	in.InService = history.InService().Version
	if latest := records.Latest(); latest != in.InService {
		_, _ = release.OpenRecord(ctx, records.hr.Def, records.stored, latest) // A corrupt one has no secret to mask.
	}
	running, in.ObjectsError = release.OpenRecord(ctx, records.hr.Def, records.stored, in.InService)
	return running
}

func eventsOf(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) (events []Event, _ error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", string(hr.UID)).String()}
	list, err := clients.Core.CoreV1().Events(hr.Ref.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, each := range list.Items {
		events = append(events, Event{
			UID: each.UID, Time: cmp.Or(each.LastTimestamp.Time, each.EventTime.Time, each.CreationTimestamp.Time), Count: max(1, int(each.Count)),
			Warning: each.Type == corev1.EventTypeWarning, Reason: each.Reason, Message: redact.From(ctx).Message(each.Message),
		})
	}
	return events, nil
}
