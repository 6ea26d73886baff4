package kustomize

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file gathers the variables of a Flux Kustomization.

// SOPSMark begins each value that SOPS has encrypted.
const SOPSMark = "ENC[AES256_GCM,"

func (b *builder) hasItsVariables(k *object) bool {
	if k.Spec.PostBuild == nil {
		return true
	}
	for _, from := range k.Spec.PostBuild.SubstituteFrom {
		if b.known[model.ObjectName{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name}] == nil {
			return false
		}
	}
	return true
}

// variablesOf takes a nil Kustomization for a folder that the user has named.
func (b *builder) variablesOf(k *object) Variables {
	if k == nil {
		return b.Variables
	}
	if k.Spec.PostBuild == nil {
		return Variables{}
	}
	variables := Variables{Values: map[string]string{}, Complete: true}
	for _, from := range k.Spec.PostBuild.SubstituteFrom {
		data, isKnown := b.dataOf(model.ObjectName{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name}, from.Optional)
		variables.Complete = variables.Complete && isKnown
		for name, value := range data {
			// Flux takes the line breaks out.
			variables.Values[name] = strings.ReplaceAll(value, "\n", "")
			if from.Kind == "Secret" {
				b.result.Secrets = append(b.result.Secrets, variables.Values[name])
			}
		}
	}
	maps.Copy(variables.Values, k.Spec.PostBuild.Substitute)
	maps.Copy(variables.Values, b.Variables.Values)
	return variables
}

// dataOf reads a ConfigMap or a Secret from the files, or else from the cluster.
func (b *builder) dataOf(name model.ObjectName, optional bool) (data map[string]string, isKnown bool) {
	o := b.lookup(name)
	if o != nil && !o.hidesData() {
		return o.data(), true
	}
	if b.ReadLive == nil {
		return nil, false
	}
	data, found, err := b.ReadLive(name)
	return data, err == nil && (found || (optional && o == nil))
}

// data is still encrypted if the files have it so.
func (o *object) data() map[string]string {
	data := map[string]string{}
	for key, value := range o.Data {
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && o.Kind == "Secret" {
			value = string(decoded)
		}
		data[key] = value
	}
	maps.Copy(data, o.StringData)
	maps.Copy(data, o.Spec.EncryptedData)
	return data
}

func (o *object) hidesData() bool {
	values := slices.Collect(maps.Values(o.data()))
	return o.Sops != nil || o.Kind == "SealedSecret" || o.Kind == "ExternalSecret" || (o.Kind == "Secret" && len(values) == 0) ||
		slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, SOPSMark) })
}

// madeSecret names the Secret that an object becomes, if it is of a kind that becomes one.
func (o *object) madeSecret() (_ model.ObjectName, makesOne bool) {
	name := model.ObjectName{Kind: "Secret", Namespace: o.Namespace, Name: cmp.Or(o.Spec.Target.Name, o.Name)}
	return name, o.Kind == "SealedSecret" || o.Kind == "ExternalSecret"
}

var variableUse = regexp.MustCompile(`(\$+)\{#?(\w+)`)

// hiddenVariables returns Document.Hidden for an object that a Kustomization applies, which may be nil.
func (b *builder) hiddenVariables(k *object, text []byte) map[string]string {
	if k == nil || k.Spec.PostBuild == nil {
		return nil
	}
	hidden := map[string]string{}
	for _, use := range variableUse.FindAllStringSubmatch(string(text), -1) {
		isEscaped, name := len(use[1])%2 == 0, use[2]
		if _, isInline := k.Spec.PostBuild.Substitute[name]; isEscaped || isInline {
			continue
		}
		// The last source that has a variable counts.
		var standIn string
		for _, from := range k.Spec.PostBuild.SubstituteFrom {
			source := b.lookup(model.ObjectName{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name})
			if source == nil {
				standIn += from.Kind + " " + from.Name
				continue
			}
			switch value, has := source.data()[name]; {
			case source.Kind == "ExternalSecret":
				standIn += source.spec
			case has && source.hidesData():
				standIn = value
			case has:
				standIn = ""
			}
		}
		hidden[name] = standIn
	}
	return hidden
}
