package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/ui/lint"
)

func (a *app) lintCommand() *cobra.Command {
	var files fileFlags
	command := &cobra.Command{
		Use: "lint (-f FILE|DIR | -k DIR)", Short: "Find mistakes in HelmRelease files, without a cluster",
		Long:    "Find mistakes in HelmRelease files, without a cluster. Other kinds are skipped.\nIt exits with 1 if it finds an error.",
		Example: a.examples("$0 lint -f releases/", "$0 lint -k overlays/live --substitute domain=example.com"),
		// A shell expands -f *.yaml into one flag and many arguments.
		RunE: func(command *cobra.Command, more []string) error {
			files.paths = append(files.paths, more...)
			return a.lint(command.Context(), files)
		},
	}
	files.addTo(command)
	a.addFormats(command)
	return command
}

func (a *app) lint(ctx context.Context, files fileFlags) error {
	if files.isEmpty() {
		return errors.New("name a file or a folder with -f, or a kustomization with -k")
	}
	input, _, err := a.inputOf(ctx, files, "")
	if err != nil {
		return err
	}
	set, err := lint.Read(input)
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
			a.err.hang("", plain, fmt.Sprintf("Only the fields were checked of %d more, which are patches, have variables or are encrypted.", set.Incomplete))
		}
	}
	if err == nil && set.Errors() > 0 {
		return exitCode(exitDifferent)
	}
	return err
}

// printFindings keeps each to one line, as editors and CI expect.
func printFindings(to *screen, findings []lint.Finding) {
	paint := strings.NewReplacer("\n", " ", ": error:", ": "+to.paint(red, "error:"), ": warning:", ": "+to.paint(yellow, "warning:"))
	for _, finding := range findings {
		to.printf("%s\n", paint.Replace(finding.String()))
	}
}
