package notify

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// largestConfig is the size of a Secret, from which the file is usually mounted.
const largestConfig = 1 << 20

// The types of receiver.
const (
	typeSlack = "slack"
	typeJSON  = "json"
)

// Config is the content of --notify-config.
type Config struct {
	// Cluster names this cluster in each message.
	Cluster   string     `json:"cluster"`
	Receivers []Receiver `json:"receivers"`
}

// Receiver is an address, and what it wants to hear of.
type Receiver struct {
	// Name stands for the receiver in logs and metrics.
	Name string `json:"name"`
	Type string `json:"type"`
	URL  string `json:"url"`
	// Secret is the key with which the body is signed, for typeJSON.
	Secret string `json:"secret"`
	// Selector, Namespaces and Events each mean all if they are left out.
	Selector   *metav1.LabelSelector    `json:"selector"`
	Namespaces []string                 `json:"namespaces"`
	Events     []model.NotificationKind `json:"events"`

	selector labels.Selector
}

// ReadConfig reads and checks a file.
func ReadConfig(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(transport.Limit(file, largestConfig))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parseConfig(textfile.Decode(content))
}

// quotedInError matches what the YAML parser quotes of a file, other than the plain name of a field.
var quotedInError = regexp.MustCompile("`[^`]*`|\"[^\"]*[^\\w\"][^\"]*\"|'[^']*'|map\\[.*")

func parseConfig(content []byte) (*Config, error) {
	var config Config
	if err := textfile.DecodeYAML(content, &config); err != nil {
		return nil, errors.New(quotedInError.ReplaceAllString(err.Error(), redact.Mask))
	}
	if len(config.Receivers) == 0 {
		return nil, errors.New("it lists no receivers")
	}
	names := sets.New[string]()
	for i := range config.Receivers {
		receiver := &config.Receivers[i]
		if names.Has(receiver.Name) {
			return nil, fmt.Errorf("receivers[%d].name: an earlier receiver is named %s too", i, receiver.Name)
		}
		if err := receiver.complete(); err != nil {
			return nil, fmt.Errorf("receivers[%d].%w", i, err)
		}
		names.Insert(receiver.Name)
	}
	return &config, nil
}

// complete checks a receiver, and parses its selector. It quotes no value, since a URL may be in the wrong field.
func (r *Receiver) complete() (err error) {
	r.URL = strings.TrimSpace(r.URL)
	address, urlErr := url.Parse(r.URL)
	unknown := slices.IndexFunc(r.Events, func(kind model.NotificationKind) bool { return !slices.Contains(model.NotificationKinds, kind) })
	switch {
	case len(validation.IsDNS1123Label(r.Name)) > 0:
		return errors.New("name: give a name of lower-case letters, digits and dashes")
	case r.Type != typeSlack && r.Type != typeJSON:
		return errors.New("type: write slack or json")
	case urlErr != nil || address.Hostname() == "" || (address.Scheme != "https" && address.Scheme != "http"):
		return errors.New("url: give a URL that starts with https:// or http://")
	case r.Type == typeJSON && r.Secret == "":
		return errors.New("secret: give the key with which to sign each message")
	case r.Type == typeSlack && r.Secret != "":
		return errors.New("secret: only a receiver of type json has one")
	case unknown >= 0:
		return fmt.Errorf("events[%d]: write one of %s", unknown, strings.Trim(fmt.Sprint(model.NotificationKinds), "[]"))
	case r.Events != nil && len(r.Events) == 0:
		return errors.New("events: it is empty: leave it out to mean all")
	case r.Namespaces != nil && len(r.Namespaces) == 0:
		return errors.New("namespaces: it is empty: leave it out to mean all")
	case slices.ContainsFunc(r.Namespaces, func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }):
		return errors.New("namespaces: give the names of namespaces")
	}
	r.selector, err = metav1.LabelSelectorAsSelector(cmp.Or(r.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return errors.New("selector: write it as {matchLabels: {team: shop}}, or with matchExpressions")
	}
	return nil
}

// wants returns the kind under which the receiver hears of a change, or "" if it does not.
func (r *Receiver) wants(change model.Notification) model.NotificationKind {
	if !r.selector.Matches(labels.Set(change.Labels)) || (len(r.Namespaces) > 0 && !slices.Contains(r.Namespaces, change.HelmRelease.Namespace)) {
		return ""
	}
	for _, kind := range change.Kinds {
		if r.Events == nil || slices.Contains(r.Events, kind) {
			return kind
		}
	}
	return ""
}
