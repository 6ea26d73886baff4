package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/kustomize"
	"github.com/helmoperator/helm-operator/internal/ui/lint"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// fileFlags name the files that lint and plan read.
type fileFlags struct {
	paths, kustomizations, variables []string
}

func (f *fileFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "file, folder with its subfolders, or - for standard input; repeatable")
	flags.StringArrayVarP(&f.kustomizations, "kustomize", "k", nil, "folder to build with kustomize, as Flux would; repeatable")
	flags.StringArrayVar(&f.variables, "substitute", nil, "NAME=VALUE for Flux's ${NAME}; repeatable")
	// Folders are always read recursively. The flag is accepted because kubectl needs it.
	flags.BoolP("recursive", "R", true, "")
	_ = flags.MarkHidden("recursive") // It fails only for a flag that does not exist.
}

func (f *fileFlags) isEmpty() bool { return len(f.paths)+len(f.kustomizations) == 0 }

// first is a path by which to find the work tree. For standard input that is the working folder.
func (f *fileFlags) first() string {
	for _, path := range slices.Concat(f.kustomizations, f.paths) {
		if path != "-" {
			return path
		}
	}
	return "."
}

// inputOf also returns the work tree that the files are in, or nil. base is the flag of plan.
func (a *app) inputOf(ctx context.Context, f fileFlags, base string) (lint.Input, *worktree.Tree, error) {
	variables, err := kustomize.ParseVariables(f.variables)
	if err != nil {
		return lint.Input{}, nil, fmt.Errorf("--substitute: %w", err)
	}
	input := lint.Input{
		Paths: f.paths, Kustomizations: f.kustomizations, Stdin: interruptible(ctx, a.in), Kustomize: kustomize.Options{Variables: variables},
		Namespace: a.namespace(), APIs: a.api.chosen(), NameOf: fromWorkingFolder,
	}
	root := worktree.RootOf(f.first())
	if root == "" {
		return input, nil, nil
	}
	tree, err := worktree.Open(root)
	if err != nil {
		// Its charts are then recognised by their paths alone.
		input.Kustomize.WorkTree = &model.WorkTree{Root: root, Branches: defaultBranches}
		return input, nil, nil //nolint:nilerr // Only --base needs the repository, and says so itself.
	}
	input.Kustomize.WorkTree = tree.Describe(base)
	return input, tree, nil
}

var defaultBranches = []string{"main", "master"}

// fromWorkingFolder shortens the absolute paths that kustomize gives.
func fromWorkingFolder(path string) string {
	if relative, err := filepath.Rel(worktree.Resolve("."), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
