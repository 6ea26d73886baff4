package lint

import (
	"fmt"
	"os"
	"slices"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/source/values"
	"github.com/helmoperator/helm-operator/internal/ui/kustomize"
	"github.com/helmoperator/helm-operator/internal/view"
)

// This file takes the documents that kustomize has built or whose variables were
// substituted. It gives them the lines of the files that they were made from.

// wantsKind includes a HelmRelease whose kind is misspelt, which would otherwise look removed.
func wantsKind(apiVersion, kind string) bool {
	return kind == "HelmRelease" || objectGroups[kind] != "" || mentionsHelmRelease.MatchString(apiVersion)
}

func (s *Set) addKustomizations() error {
	for _, dir := range s.input.Kustomizations {
		if info, err := os.Stat(dir); err != nil {
			return err
		} else if !info.IsDir() {
			return fmt.Errorf("%s is a file: -k takes its folder", dir)
		}
	}
	options := s.input.Kustomize
	options.Wants = wantsKind
	result := kustomize.Build(s.input.Kustomizations, options)
	s.commit.Files.Secrets, s.kustomizations = result.Secrets, result.Kustomizations
	for _, problem := range result.Problems {
		finding := findingAtItsLine(s.input.NameOf(problem.File), problem.Message)
		finding.Warning = problem.Warning
		if !slices.Contains(s.Findings, finding) {
			s.Findings = append(s.Findings, finding)
		}
	}
	originals := map[string][]*yamlnodes.Node{}
	for _, built := range result.Documents {
		if _, read := originals[built.File]; !read {
			// Without the file, as for a remote base, the findings are at its first line.
			text, _ := os.ReadFile(built.File)
			originals[built.File], _ = values.Documents(textfile.Decode(text))
		}
		first := len(s.commit.Entries)
		s.addText(built.Text, document{path: built.File, isBuilt: true, unset: built.Unset, hidden: built.Hidden}, originals[built.File])
		for i := first; i < len(s.commit.Entries); i++ {
			entry := &s.commit.Entries[i]
			entry.HiddenVariables, entry.AppliedBy, s.owners[i] = built.Hidden, built.Owner.String(), built.Owner
		}
	}
	s.maskSecrets()
	return nil
}

// maskSecrets is for the findings that quote a field into which a Secret's value was substituted.
func (s *Set) maskSecrets() {
	var secrets redact.Secrets
	for _, secret := range s.commit.Files.Secrets {
		secrets.Add(secret)
	}
	for i, finding := range s.Findings {
		s.Findings[i].Message = secrets.Scrub(finding.Message)
	}
}

// BaseOf is Commit for the earlier side of a change. It notes which HelmReleases Flux would not delete if the head lacks them.
func (s *Set) BaseOf(head *Set) view.Commit {
	for i, owner := range s.owners {
		removal := kustomize.RemovalOf(owner, s.kustomizations, head.kustomizations)
		s.commit.Entries[i].Stays, s.commit.Entries[i].MayStay = removal.Stays, removal.Unknown
	}
	return s.commit
}

// addSubstituted takes a document as it is in its file.
func (s *Set) addSubstituted(d document) {
	variables, kind := s.input.Kustomize.Variables, textAt(d.root, "kind")
	if variables.Values == nil || !holdsVariable(d.root) || repeatsKind(d.root) > 0 || (!wantsKind(textAt(d.root, "apiVersion"), kind) && !strings.HasSuffix(kind, "List")) {
		s.addDocument(d)
		return
	}
	text, unset, err := variables.Substitute(encode(d.root))
	if err != nil {
		s.Findings = append(s.Findings, Finding{File: s.input.NameOf(d.path), Line: d.root.Line, Message: err.Error()})
		return
	}
	d.unset = unset
	s.addText(text, d, []*yamlnodes.Node{d.root})
}

// addText takes the text of a document that was made from one of the originals.
func (s *Set) addText(text []byte, d document, originals []*yamlnodes.Node) {
	roots, err := values.Documents(text)
	if err != nil {
		s.Findings = append(s.Findings, Finding{File: s.input.NameOf(d.path), Line: 1, Message: err.Error()})
	}
	for _, d.root = range roots {
		copyLines(d.root, originalOf(d.root, originals), 1)
		s.addDocument(d)
	}
}

// originalOf allows for a name that has got a prefix or a suffix. It is nil for a generated object.
func originalOf(made *yamlnodes.Node, originals []*yamlnodes.Node) (best *yamlnodes.Node) {
	nameOf := func(root *yamlnodes.Node) string { return textAt(nodeAt(root, "metadata"), "name") }
	for _, each := range originals {
		switch {
		case textAt(each, "kind") != textAt(made, "kind"):
		case nameOf(each) == nameOf(made):
			return each
		case best == nil || strings.Contains(nameOf(made), nameOf(each)):
			best = each
		}
	}
	return best
}

// copyLines gives each node the line that it has in the original. One that a patch has added gets its parent's.
func copyLines(made, original *yamlnodes.Node, line int) {
	made.Line = line
	if original != nil {
		made.Line = original.Line
	}
	if made.Kind != yamlnodes.MappingNode {
		for i, item := range made.Content {
			var counterpart *yamlnodes.Node
			if original != nil && original.Kind == yamlnodes.SequenceNode && i < len(original.Content) {
				counterpart = resolved(original.Content[i])
			}
			copyLines(item, counterpart, made.Line)
		}
		return
	}
	fields := fieldsOf(original)
	for _, each := range fieldsOf(made) {
		var counterpart *yamlnodes.Node
		each.key.Line = made.Line
		if i := slices.IndexFunc(fields, func(old field) bool { return old.key.Value == each.key.Value }); i >= 0 {
			each.key.Line, counterpart = fields[i].key.Line, fields[i].value
		}
		copyLines(each.value, counterpart, each.key.Line)
	}
}

// UnseenChanges tells of what differs from a base, and may change HelmReleases in ways that neither Set shows.
func (s *Set) UnseenChanges(base *Set) []string {
	texts := kustomize.UnseenChanges(base.kustomizations, s.kustomizations)
	before := map[string]string{}
	for _, dir := range base.kustomized {
		before[base.sameOnBothSides(dir)] = dir
	}
	for _, dir := range s.kustomized {
		file := kustomize.FileIn(dir)
		if old, found := before[s.sameOnBothSides(dir)]; found && kustomize.InputsOf(kustomize.FileIn(old)) != kustomize.InputsOf(file) {
			texts = append(texts, s.input.NameOf(file)+" or a file that it names changes, and only -k builds it")
		}
	}
	return texts
}
