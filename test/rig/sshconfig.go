package rig

import (
	"bytes"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

// SSHConfigCase is an OpenSSH configuration, and the settings that it gives to each
// destination, in the form that `ssh -G` prints.
type SSHConfigCase struct {
	Config   string
	Settings map[string][]string
}

// SSHConfigCases returns the cases that both OpenSSH and pkg/mirror's reader are held
// to. It writes the files that they include into home.
func SSHConfigCases(home string) ([]SSHConfigCase, error) {
	text, err := os.ReadFile(filepath.Join(Root(), "pkg", "mirror", "testdata", "sshconfig.yaml"))
	if err != nil {
		return nil, err
	}
	var table struct {
		Files Files
		Cases []SSHConfigCase
	}
	if err := yaml.UnmarshalStrict(bytes.ReplaceAll(text, []byte("$HOME"), []byte(home)), &table); err != nil {
		return nil, err
	}
	return table.Cases, table.Files.Write(home)
}
