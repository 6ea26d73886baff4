package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// message is one request's worth of events. Its JSON is the body for a receiver of typeJSON.
type message struct {
	// ID stays the same when the message is tried again.
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster,omitempty"`
	Events  []event   `json:"events"`
	// Dropped counts the events since the last message that the receiver will never get.
	Dropped int `json:"dropped,omitempty"`
}

type event struct {
	Kind      model.NotificationKind `json:"kind"`
	Time      time.Time              `json:"time"`
	API       string                 `json:"api"`
	Namespace string                 `json:"namespace"`
	Name      string                 `json:"name"`
	Release   string                 `json:"release"`
	Revision  string                 `json:"revision,omitempty"`
	Message   string                 `json:"message"`
}

func eventOf(change model.Notification, kind model.NotificationKind) event {
	ref := change.HelmRelease
	return event{
		Kind: kind, Time: change.Time.UTC(), API: ref.API.Group(), Namespace: ref.Namespace, Name: ref.Name,
		Release: change.Release.Describe(), Revision: change.Revision, Message: change.Message,
	}
}

// signatureHeader has "sha256=" and the HMAC of the body in hexadecimal.
const signatureHeader = "X-Signature"

// encode returns the body and the headers of the request to a receiver.
func (m message) encode(to *Receiver) ([]byte, http.Header) {
	header := http.Header{"Content-Type": {"application/json"}}
	if to.Type == typeSlack {
		body, _ := json.Marshal(slackMessage{Text: m.slackText(), Parse: "none"}) // Strings always encode.
		return body, header
	}
	body, _ := json.Marshal(m) // Strings and present times always encode.
	signature := hmac.New(sha256.New, []byte(to.Secret))
	signature.Write(body)
	header.Set(signatureHeader, fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	return body, header
}

// slackMessage has Slack neither find links and mentions in the text, nor fetch what a link leads to.
type slackMessage struct {
	Text        string `json:"text"`
	Parse       string `json:"parse"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// slackRoom is for the lines of a digest. Slack splits a text of over 4,000 characters, which would end the code block early.
const slackRoom = 3000

// asCode makes text safe inside a code block, where no chat program reads Markdown or @channel.
var asCode = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// slackText has a line that counts the events, and then each in a code block, the most urgent first.
func (m message) slackText() string {
	urgency := func(e event) int { return slices.Index(model.NotificationKinds, e.Kind) }
	events := slices.SortedStableFunc(slices.Values(m.Events), func(a, b event) int { return urgency(a) - urgency(b) })
	longest := slackRoom
	if len(events) > 1 {
		longest = 300
	}
	var block strings.Builder
	for i, e := range events {
		line := asCode.Replace(fmt.Sprintf("%s %s/%s: %s", e.Time.Format(time.TimeOnly), e.Namespace, e.Name, e.Kind) + "\n  " + oneLine(e.Message, longest) + "\n")
		if i == 0 && len(line) > slackRoom {
			line = strings.ToValidUTF8(line[:slackRoom], "") + "...\n"
		} else if block.Len()+len(line) > slackRoom {
			fmt.Fprintf(&block, "and %d more\n", len(events)-i)
			break
		}
		block.WriteString(line)
	}
	return m.headline() + "\n```\n" + block.String() + "```"
}

// headline holds no text from a chart.
func (m message) headline() string {
	counts := map[model.NotificationKind]int{}
	for _, e := range m.Events {
		counts[e.Kind]++
	}
	var parts []string
	for _, kind := range model.NotificationKinds {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], strings.ReplaceAll(string(kind), "-", " ")))
		}
	}
	if m.Dropped > 0 {
		parts = append(parts, fmt.Sprintf("%d more that could not be delivered", m.Dropped))
	}
	from := "helm-operator"
	if m.Cluster != "" {
		from += " in " + asCode.Replace(m.Cluster)
	}
	return from + ": " + strings.Join(parts, ", ")
}

func oneLine(text string, longest int) string {
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > longest {
		return string(letters[:longest]) + "..."
	}
	return string(letters)
}
