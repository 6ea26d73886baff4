package source

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/model"
)

// This file is for a plan, in which Request.Files counts before the cluster and before a git server.

// errUnknown is for an object whose data a plan cannot get. Request.Unknown has been told of it.
var errUnknown = errors.New("its data is not known")

// fromFile stands in for the UID of a Secret that was read from a file.
const fromFile = "from a file"

// readForPlan is read with the files laid over the cluster, which readLive reads.
func readForPlan(request Request, object Object, readLive func() (objectBody, error)) (objectBody, error) {
	file, found := request.Files.Object(model.ObjectName(object))
	switch offline := request.Files.Offline; {
	case file.Rival != "":
		return objectBody{}, fmt.Errorf("it is defined twice, at %s and at %s: plan one cluster's files at a time", file.Place, file.Rival)
	case found && file.Content == nil:
		return objectBody{}, absent{fmt.Errorf("this change deletes it from %s", file.Place)}
	case found && file.Hidden == "":
		for _, text := range file.Unknown {
			request.Unknown(text)
		}
		return bodyOf(object, file)
	case found && offline:
		request.Unknown(fmt.Sprintf("%s %s, so it is left out", object, file.Hidden))
		return objectBody{}, errUnknown
	case offline:
		request.Unknown(fmt.Sprintf("%s is not in the files, so it is left out", object))
		return objectBody{}, errUnknown
	}
	body, err := readLive()
	_, missing := errors.AsType[absent](err)
	switch {
	case found && missing:
		request.Unknown(fmt.Sprintf("%s %s and is not in the cluster yet, so it is left out", object, file.Hidden))
		return objectBody{}, errUnknown
	case found:
		request.Unknown(fmt.Sprintf("%s %s, so the cluster's is used", object, file.Hidden))
	}
	return body, err
}

// bodyOf gives a ConfigMap or a Secret the data that the API server would store.
func bodyOf(object Object, file model.FileObject) (objectBody, error) {
	body := objectBody{resourceVersion: fromFile, data: map[string][]byte{}, binaryData: map[string][]byte{}}
	encodedField, plainField := "binaryData", "data"
	if object.Kind == Secret {
		body.uid, encodedField, plainField = fromFile, "data", "stringData"
	}
	for _, field := range []string{encodedField, plainField} {
		entries, isMap := file.Content[field].(map[string]any)
		if !isMap && file.Content[field] != nil {
			return objectBody{}, fmt.Errorf("%s: %s must be a map", file.Place, field)
		}
		for key, value := range entries {
			text, isText := value.(string)
			if !isText && value != nil {
				return objectBody{}, fmt.Errorf("%s: %s.%s must be text: put it in quotes, or begin it with |", file.Place, field, key)
			}
			content, err := []byte(text), error(nil)
			if field == encodedField {
				content, err = base64.StdEncoding.DecodeString(text)
			}
			if err != nil {
				return objectBody{}, fmt.Errorf("%s: %s.%s is not in base64", file.Place, field, key)
			}
			body.data[key] = content
			if field == "binaryData" {
				body.binaryData[key] = content
			}
		}
	}
	return body, nil
}

// WorkTreeFolder returns the folder in the work tree that a git chart would come from once the change is
// merged, or "". If the work tree has a chart at that path which is not the one, whyNot says so.
func WorkTreeFolder(files *model.Files, chart *model.GitChart) (dir, whyNot string) {
	if files == nil || files.WorkTree == nil || chart == nil {
		return "", ""
	}
	tree := files.WorkTree
	inside, err := address.Path(chart.Path)
	if err != nil {
		return "", ""
	}
	dir = filepath.Join(tree.Root, filepath.FromSlash(inside))
	_, err = os.Stat(filepath.Join(dir, "Chart.yaml"))
	hasChart := err == nil
	location, err := address.Git(chart.URL)
	isRemote := err == nil && slices.Contains(tree.Remotes, address.Canonical(location))
	// Where the URLs cannot be compared, a chart at the same path is the best evidence.
	isLikely := hasChart && (chart.URL == "" || len(tree.Remotes) == 0)
	follows := chart.Semver == "" && (chart.Ref == "" || slices.Contains(tree.Branches, strings.TrimPrefix(chart.Ref, "refs/heads/")))
	switch {
	case (isRemote || isLikely) && follows:
		return dir, ""
	case !hasChart:
		return "", ""
	case isRemote || isLikely:
		return "", fmt.Sprintf("%s is not read from the work tree, since the release follows another ref", inside)
	}
	return "", fmt.Sprintf("%s is not read from the work tree, since no remote of that has the chart's URL: name it with --chart-dir", inside)
}
