package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/ui/lint"
)

func addFileFlag(command *cobra.Command, files *[]string) {
	command.Flags().StringArrayVarP(files, "filename", "f", nil, "file, folder with its subfolders, or - for standard input; repeatable")
	// Folders are always read recursively. The flag is accepted because kubectl needs it.
	command.Flags().BoolP("recursive", "R", true, "")
	_ = command.Flags().MarkHidden("recursive") // It fails only for a flag that does not exist.
}

func (a *app) lintCommand() *cobra.Command {
	var files []string
	command := &cobra.Command{
		Use: "lint -f FILE|DIR", Short: "Find mistakes in HelmRelease files, without a cluster",
		Long:    "Find mistakes in HelmRelease files, without a cluster. Other kinds are skipped.\nIt exits with 1 if it finds an error.",
		Example: a.examples("$0 lint -f releases/", "kubectl kustomize overlays/live | $0 lint -f -"),
		// A shell expands -f *.yaml into one flag and many arguments.
		RunE: func(command *cobra.Command, more []string) error {
			return a.lint(command.Context(), append(files, more...))
		},
	}
	addFileFlag(command, &files)
	a.addFormats(command)
	return command
}

func (a *app) lint(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return errors.New("name a file or a folder with -f")
	}
	set, err := a.readFiles(ctx, files)
	if err != nil {
		return err
	}
	set.Check()
	if a.structured() {
		err = a.printStructured(append([]lint.Finding{}, set.Findings...))
	} else {
		printFindings(a.out, set.Findings)
		a.err.printf("%s read, %s\n", plural(len(set.Manifests), "HelmRelease"), plural(set.Errors(), "error"))
		if set.Incomplete > 0 {
			a.err.hang("", plain, fmt.Sprintf("Only the fields were checked of %d more, which are patches or have variables.", set.Incomplete))
		}
	}
	if err == nil && set.Errors() > 0 {
		return exitCode(exitDifferent)
	}
	return err
}

func (a *app) readFiles(ctx context.Context, files []string) (*lint.Set, error) {
	return lint.Read(files, interruptible(ctx, a.in), a.namespace(), a.api.chosen()...)
}

// printFindings keeps each to one line, as editors and CI expect.
func printFindings(to *screen, findings []lint.Finding) {
	paint := strings.NewReplacer("\n", " ", ": error:", ": "+to.paint(red, "error:"), ": warning:", ": "+to.paint(yellow, "warning:"))
	for _, finding := range findings {
		to.printf("%s\n", paint.Replace(finding.String()))
	}
}
