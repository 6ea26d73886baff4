package httpapi

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
)

// maxPayload is GitHub's own limit.
const maxPayload = 25 << 20

// pushEvent holds the places where GitHub, GitLab and Gitea name the repository.
type pushEvent struct{ Repository, Project repositoryURLs }

type repositoryURLs struct {
	Clone   string `json:"clone_url"`
	SSH     string `json:"ssh_url"`
	GitHTTP string `json:"git_http_url"`
	GitSSH  string `json:"git_ssh_url"`
}

func (r repositoryURLs) all() []string { return []string{r.Clone, r.SSH, r.GitHTTP, r.GitSSH} }

// ReadWebhookSecret reads the file that holds the webhook's secret.
func ReadWebhookSecret(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	secret := bytes.TrimSpace(textfile.Decode(text))
	if err == nil && len(secret) == 0 {
		err = errors.New(file + " is empty")
	}
	return secret, err
}

// webhook refreshes the mirrors of the repository that an event names. It trusts
// nothing else in the event: what is released comes from the fetch.
type webhook struct {
	operator Operator
	// secretFile is read for each event, so that a rotation needs no restart.
	secretFile string
}

func (h webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.secretFile == "" {
		http.Error(w, "the webhook is off: start the operator with --webhook-secret-file", http.StatusNotFound)
		return
	}
	secret, err := ReadWebhookSecret(h.secretFile)
	if err != nil {
		http.Error(w, "the operator cannot read its --webhook-secret-file", http.StatusServiceUnavailable)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if err != nil {
		http.Error(w, "the payload is too large, or was cut off", http.StatusRequestEntityTooLarge)
		return
	}
	if !authentic(r.Header, body, secret) {
		http.Error(w, "the signature or token does not match the secret", http.StatusUnauthorized)
		return
	}
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(body)) // What it cannot read fails as JSON.
		body = []byte(form.Get("payload"))
	}
	var event pushEvent
	if json.Unmarshal(body, &event) != nil {
		http.Error(w, "the payload is not a push event in JSON", http.StatusBadRequest)
		return
	}
	refreshed := h.operator.SyncRepository(append(event.Repository.all(), event.Project.all()...)...)
	fmt.Fprintf(w, "mirrors refreshed: %d\n", refreshed)
}

func authentic(header http.Header, body, secret []byte) bool {
	if token := header.Get("X-Gitlab-Token"); token != "" {
		return hmac.Equal([]byte(token), secret)
	}
	claimed, err := hex.DecodeString(cmp.Or(strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256="), header.Get("X-Gitea-Signature")))
	mac := hmac.New(sha256.New, secret)
	mac.Write(body)
	return err == nil && hmac.Equal(claimed, mac.Sum(nil))
}
