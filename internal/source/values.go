package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/values"
)

// layer is one source of values.
type layer struct {
	// name says in a message which it is.
	name             string
	optional, secret bool
	read             func() ([]byte, error)
}

// Values are the merged values of a HelmRelease.
type Values struct {
	Merged map[string]any
	// Salt is the UIDs of the Secrets that they came from. A hash that includes
	// it cannot be used to test a guess at a secret.
	Salt string
	// Warnings tell of sources that add nothing, which is rarely what was meant.
	// They quote no value.
	Warnings []string
	// Incomplete is set if a plan has left out a source that it cannot read. Provisional is also set
	// if it has read a Secret from a file. The operator then comes to another Salt.
	Incomplete, Provisional bool
}

// Values merges a HelmRelease's values: its sources in order, and then the inline ones.
func (r *Resolver) Values(ctx context.Context, request Request, chart Chart) (Values, error) {
	inline, inlineErr := inlineValues(request.Def.InlineValues)
	var salt strings.Builder
	stack := valueStack{inline: inline}
	for _, source := range request.Def.ValuesFrom {
		from, err := r.layerOf(ctx, request, chart, source, &salt)
		if err != nil {
			return Values{}, err
		}
		if err := stack.add(ctx, from, source); err != nil {
			return Values{}, fmt.Errorf("values from %s: %w", from.name, err)
		}
	}
	if inlineErr != nil {
		return Values{}, inlineErr
	}
	if err := stack.finish(); err != nil {
		return Values{}, err
	}
	redact.From(ctx).AddSensitive(stack.merged)
	if chart.Chart != nil {
		chart.MaskDefaults(ctx)
	}
	return Values{
		Merged: stack.merged, Salt: salt.String(), Warnings: stack.warnings,
		Incomplete: stack.hasUnknown, Provisional: stack.hasUnknown || strings.Contains(salt.String(), fromFile),
	}, nil
}

func inlineValues(encoded []byte) (inline map[string]any, err error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(encoded, &inline); err != nil {
		return nil, fmt.Errorf("spec.values must be a map: %w", err)
	}
	if err := values.CheckDepth(inline); err != nil {
		return nil, fmt.Errorf("spec.values: %w", err)
	}
	return inline, nil
}

// valueStack merges the sources of values, each over those before it.
type valueStack struct {
	merged, inline map[string]any
	// targeted has the sources that were set as one string, and set those with the syntax of --set.
	targeted, set []targetedValue
	warnings      []string
	hasUnknown    bool
}

// unknownValue stands at the targetPath of a source that a plan cannot read.
const unknownValue = "not-known"

// targetedValue is the content of a source that has a targetPath.
type targetedValue struct {
	source, path, content string
	literal               bool
}

func (s *valueStack) add(ctx context.Context, from layer, source model.ValuesSource) error {
	content, err := from.read()
	if errors.Is(err, errUnknown) {
		s.hasUnknown = true
		if source.TargetPath == "" {
			return nil
		}
		// A chart may insist on a value there.
		content, err, from.secret = []byte(unknownValue), nil, false
	}
	if _, missing := errors.AsType[absent](err); missing && from.optional {
		return nil
	} else if err != nil {
		return err
	}
	switch {
	case source.TargetPath != "" && source.Syntax == model.AsString:
		return s.addAt(ctx, from, source.TargetPath, content)
	case source.TargetPath != "":
		return s.setAt(ctx, from, targetedValue{from.name, source.TargetPath, string(content), source.Syntax == model.AsSetLiteral})
	}
	if len(bytes.TrimSpace(textfile.Decode(content))) == 0 {
		s.warn(from.name, "it is empty, so the chart's defaults apply in its place; if that is meant, write {} in it")
	}
	parsed, err := values.Parse(content)
	if from.secret {
		redact.From(ctx).AddAll(parsed)
	}
	s.merged = values.Merge(s.merged, parsed)
	return err
}

func (s *valueStack) addAt(ctx context.Context, from layer, path string, content []byte) (err error) {
	if from.secret {
		redact.From(ctx).Add(string(content))
	}
	if !utf8.Valid(content) {
		return errors.New("it is not UTF-8 text, and a value cannot hold other bytes: store it in base64")
	}
	if len(content) == 0 {
		s.warn(from.name, "it is empty, so "+path+" is set to an empty string")
	}
	s.targeted = append(s.targeted, targetedValue{source: from.name, path: path, content: string(content)})
	s.merged, err = values.Set(s.merged, path, string(content))
	return err
}

// setAt does what helm-controller does, since other values would have another digest and be an upgrade.
// It merges the inline values in, and sets the path in place. Where the way to the path leads through
// a map that only the inline values have, that writes into those, and so outlasts their second merge in
// finish. Anywhere else the inline values win.
func (s *valueStack) setAt(ctx context.Context, from layer, value targetedValue) error {
	if from.secret {
		redact.From(ctx).Add(value.content)
		// The content may lose its quotes, or be split at its commas.
		alone := map[string]any{}
		_ = values.SetInPlace(alone, value.path, value.content, value.literal) // The call below reports it.
		redact.From(ctx).AddAll(alone)
	}
	if !utf8.ValidString(value.content) {
		s.warn(from.name, "it is not UTF-8 text, so some of its bytes are replaced: store it in base64")
	}
	s.set = append(s.set, value)
	s.merged = values.Merge(s.merged, s.inline)
	return values.SetInPlace(s.merged, value.path, value.content, value.literal)
}

// warnOfOverridden tells of each value with the syntax of --set that setting it again would bring back.
func (s *valueStack) warnOfOverridden() {
	for _, each := range s.set {
		again := runtime.DeepCopyJSON(s.merged)
		if values.SetInPlace(again, each.path, each.content, each.literal) != nil || !reflect.DeepEqual(again, s.merged) {
			s.warn(each.source, "it is not used, because spec.values or a later entry also sets "+each.path)
		}
	}
}

// finish lays the inline values on top. A list replaces the one below it whole,
// and with it what a targetPath had put there, so such values are set again. The
// last goes first, since it wins where two have one path.
func (s *valueStack) finish() (err error) {
	s.merged = values.Merge(s.merged, s.inline)
	s.warnOfOverridden()
	for _, each := range slices.Backward(s.targeted) {
		switch values.PlaceOf(s.merged, each.path) {
		case values.FreeInList:
			s.merged, err = values.Set(s.merged, each.path, each.content)
		case values.Blocked:
			s.warn(each.source, "it is not used, because later values put something of another type on the way to "+each.path)
		}
		if err != nil {
			return fmt.Errorf("values from %s: %w", each.source, err)
		}
	}
	return nil
}

func (s *valueStack) warn(source, text string) {
	s.warnings = append(s.warnings, fmt.Sprintf("values from %s: %s", source, text))
}

// layerOf picks the kind of a source of values. Reading a Secret adds its UID to salt.
func (r *Resolver) layerOf(ctx context.Context, request Request, chart Chart, source model.ValuesSource, salt *strings.Builder) (layer, error) {
	switch source.Kind {
	case model.ValuesFromConfigMap:
		return r.keyLayer(ctx, request, ConfigMap, source, salt), nil
	case model.ValuesFromSecret:
		return r.keyLayer(ctx, request, Secret, source, salt), nil
	case model.ValuesFromURL:
		name := "a URL"
		if u, err := url.Parse(source.Location); err == nil {
			name = address.Display(u)
		}
		return layer{name: name, optional: source.Optional, read: func() ([]byte, error) { return r.Document(ctx, source.Location, request.NotBefore) }}, nil
	case model.ValuesFromChartFile:
		return layer{name: "the chart's file " + source.Location, optional: source.Optional, read: func() ([]byte, error) {
			content, err := chart.readFile(source.Location)
			if errors.Is(err, fs.ErrNotExist) {
				return nil, errNotFound
			}
			return content, err
		}}, nil
	}
	return layer{}, errors.New("each entry of spec.valuesFrom needs configMapKeyRef, secretKeyRef, externalSourceRef or chartFileRef")
}

func (r *Resolver) keyLayer(ctx context.Context, request Request, kind string, ref model.ValuesSource, salt *strings.Builder) layer {
	object, key := Object{kind, ref.Namespace, ref.Name}, ref.Key
	return layer{name: fmt.Sprintf("%s, key %s", object, key), optional: ref.Optional, secret: kind == Secret, read: func() ([]byte, error) {
		body, err := r.read(ctx, request, object)
		salt.WriteString(string(body.uid))
		content, found := body.data[key]
		if _, binary := body.binaryData[key]; binary && ref.IgnoreBinaryData {
			return nil, absent{errors.New("the key is in binaryData, and only data is read: save the file as UTF-8")}
		}
		if err == nil && !found {
			err = absent{fmt.Errorf("no such key (keys: %s)", cmp.Or(strings.Join(slices.Sorted(maps.Keys(body.data)), ", "), "none"))}
		}
		return content, err
	}}
}

// Document returns what is at a URL. All releases that name it share one fetch.
func (r *Resolver) Document(ctx context.Context, location string, notBefore time.Time) ([]byte, error) {
	u, err := url.Parse(strings.TrimSpace(location))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("the URL must start with https:// or http://")
	}
	if oldest := r.Clock.Now().Add(-r.MaxAge); notBefore.Before(oldest) {
		notBefore = oldest
	}
	content, err := r.documents.Get(ctx, u.String(), notBefore, func(ctx context.Context, _ []byte) ([]byte, error) {
		session, err := r.Network.Open(ctx, u, transport.Credentials{})
		if err != nil {
			return nil, err
		}
		defer session.Close()
		return session.Download(u.String(), nil, values.MaxSize)
	})
	if transport.IsAbsent(err) {
		return nil, absent{err}
	}
	return content, err
}
