package chartbuild

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

func described(name, version string, dependencies ...string) rig.Files {
	return rig.Files{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: %s, version: %q, dependencies: [%s]}", name, version, strings.Join(dependencies, ", "))}
}

func needs(version string, more ...string) string {
	return fmt.Sprintf("{%s}", strings.Join(append(more, "name: db", fmt.Sprintf("version: %q", version), "repository: 'https://charts.test'"), ", "))
}

// fromFiles assembles the folder "chart" of a repository with these files.
func fromFiles(t *testing.T, files rig.Files, fetch Fetch) (*Chart, error) {
	dir := t.TempDir()
	require.NoError(t, files.Write(dir))
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	return FromTree(WorkTree(root), "chart", fetch)
}

func gone(string, string, string) ([]byte, error) { return nil, errors.New("the repository is gone") }

// The digests are those that each chart had when its dependencies were always
// downloaded. Another one would upgrade every such release.
func TestCommittedPackageNeedsNoRepository(t *testing.T) {
	one := pack(t, described("db", "1.0.0", "{name: inner, version: 1.0.0, repository: 'https://inner.test'}").
		With(rig.Files{"charts/inner-1.0.0.tgz": pack(t, described("inner", "1.0.0"))}))
	two := pack(t, described("db", "2.0.0"))
	lock := "dependencies: [" + needs("1.0.0") + "]"
	published := func(_, _, version string) ([]byte, error) {
		return []byte(map[bool]string{true: two, false: one}[version == "2.0.0"]), nil
	}
	for name, test := range map[string]struct {
		chart, beside rig.Files
		digest        string
	}{
		"pinned":        {chart: described("web", "1.0.0", needs("1.0.0")).With(rig.Files{"charts/db-1.0.0.tgz": one}), digest: "2dc94b98cd5041ee"},
		"spelt with =v": {chart: described("web", "1.0.0", needs("=v1.0.0")).With(rig.Files{"charts/db-1.0.0.tgz": one}), digest: "d54576d5b8eec502"},
		"under another file name, beside an old one": {
			chart: described("web", "1.0.0", needs("1.0.0")).With(rig.Files{"charts/db.tgz": one, "charts/db-2.0.0.tgz": two}), digest: "2dc94b98cd5041ee",
		},
		"locked": {chart: described("web", "1.0.0", needs("1.x")).With(rig.Files{"Chart.lock": lock, "charts/db-1.0.0.tgz": one}), digest: "8e2a6ab202d7c45a"},
		"locked in requirements.lock": {chart: rig.Files{
			"Chart.yaml": "{apiVersion: v1, name: web, version: 1.0.0}", "requirements.yaml": "dependencies: [" + needs("1.x") + "]",
			"requirements.lock": lock, "charts/db-1.0.0.tgz": one,
		}, digest: "d5bbc2281e17a0ff"},
		"aliases": {
			chart: described("web", "1.0.0", needs("1.0.0"), needs("1.0.0", "alias: same"), needs("2.0.0", "alias: newer")).
				With(rig.Files{"charts/db-1.0.0.tgz": one, "charts/db-2.0.0.tgz": two}), digest: "008d876423cfa368",
		},
		"beside a folder of another version": {
			chart: described("web", "1.0.0", needs("1.0.0")).With(described("db", "0.9.0").Under("charts/db")).With(rig.Files{"charts/db-1.0.0.tgz": one}), digest: "2dc94b98cd5041ee",
		},
		"in a local dependency": {
			chart:  described("web", "1.0.0", "{name: local, version: 1.0.0, repository: 'file://../local'}"),
			beside: described("local", "1.0.0", needs("1.0.0")).With(rig.Files{"charts/db-1.0.0.tgz": one}).Under("local"), digest: "923f08b39ca67e37",
		},
	} {
		for _, fetch := range []Fetch{published, gone} {
			assembled, err := fromFiles(t, test.chart.Under("chart").With(test.beside), fetch)
			require.NoError(t, err, name)
			require.Equal(t, test.digest, assembled.Digest()[:16], name)
		}
	}
}

func TestCommittedPackageThatCannotStandIn(t *testing.T) {
	committed := rig.Files{"charts/db.tgz": pack(t, described("db", "1.0.0+a"))}
	for version, cause := range map[string]string{
		"1.x": "is gone (to use charts/db.tgz instead, pin version 1.0.0+a or commit a lock file)", "1.0.1": "is gone", "1.0.0+b": "is gone",
	} {
		_, err := fromFiles(t, described("web", "1.0.0", needs(version)).With(committed).Under("chart"), gone)
		require.ErrorContains(t, err, cause, version)
	}
}

func TestCommittedPackageOfALocalDependency(t *testing.T) {
	committed := rig.Files{"charts/db-1.0.0.tgz": pack(t, described("db", "1.0.0").With(rig.Files{"from": "package"}))}
	folder := described("db", "1.0.0").With(rig.Files{"from": "folder"}).Under("db")
	for location, want := range map[string]string{"../db": "folder", "../absent": "package", "../../outside": "package", "/home/someone/db": "package"} {
		parent := described("web", "1.0.0", "{name: db, version: 1.0.0, repository: 'file://"+location+"'}")
		assembled, err := fromFiles(t, parent.With(committed).Under("chart").With(folder), gone)
		require.NoError(t, err, location)
		from, _ := assembled.File("charts/db-1.0.0.tgz.d/from")
		require.Equal(t, want, string(from), location)
	}
}

func TestDepthOfSubchartsOfEveryKind(t *testing.T) {
	asFolder := func(subchart rig.Files) rig.Files { return subchart.Under("charts/sub") }
	asPackage := func(subchart rig.Files) rig.Files { return rig.Files{"charts/sub.tgz": pack(t, subchart)} }
	for name, kinds := range map[string][]func(rig.Files) rig.Files{"folders": {asFolder}, "packages": {asPackage}, "both": {asFolder, asPackage}} {
		files := described("sub", "1.0.0")
		for depth := 1; depth <= maxSubchartDepth+1; depth++ {
			files = described("sub", "1.0.0").With(kinds[depth%len(kinds)](files))
			_, treeErr := fromFiles(t, files.Under("chart"), gone)
			_, archiveErr := FromArchive([]byte(pack(t, files)))
			for _, err := range []error{treeErr, archiveErr} {
				if depth > maxSubchartDepth {
					require.ErrorIs(t, err, errTooDeep, name)
				} else {
					require.NoError(t, err, name)
				}
			}
		}
	}
}

func TestPaddedArchive(t *testing.T) {
	plain := pack(t, described("web", "1.0.0"))
	for _, padding := range []string{"\n", strings.Repeat("\x00", 10240)} {
		for _, archive := range []string{plain + padding, pack(t, rig.Files{"charts/web.tgz": plain + padding})} {
			_, err := FromArchive([]byte(archive))
			require.ErrorContains(t, err, "set spec.chart.skipDigestCheck")
			_, err = FromArchive([]byte(archive), AllowPadding(true))
			require.NoError(t, err)
		}
	}
	_, err := FromArchive([]byte(plain + plain))
	require.NoError(t, err, "a second gzip stream is no padding")
	_, err = FromArchive([]byte(plain[:len(plain)-20]), AllowPadding(true))
	require.ErrorContains(t, err, "unexpected EOF")
}
