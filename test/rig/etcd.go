package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// PutInEtcd stores an object in JSON under a key such as /registry/secrets/shop/db.
// Unlike a request to the API server, that keeps its UID, generation and status.
func (c *Cluster) PutInEtcd(ctx context.Context, key string, object []byte) error {
	body, err := json.Marshal(map[string][]byte{"key": []byte(key), "value": object})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.etcdAddress+"/v3/kv/put", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(response.Body)
		return fmt.Errorf("putting %s into etcd: %s: %s", key, response.Status, cause)
	}
	return nil
}

// SnapshotEtcd copies etcd's data to a new folder, while etcd stands still.
func (c *Cluster) SnapshotEtcd(dir string) error {
	defer c.etcd.Freeze()()
	return os.CopyFS(dir, os.DirFS(filepath.Join(c.dir, "etcd")))
}

// RestoreEtcd stops the control plane, and starts it again from a snapshot.
func (c *Cluster) RestoreEtcd(ctx context.Context, snapshot string) (err error) {
	c.Stop()
	data := filepath.Join(c.dir, "etcd")
	if err := errors.Join(os.RemoveAll(data), os.CopyFS(data, os.DirFS(snapshot))); err != nil {
		return err
	}
	again := exec.Command(c.etcd.command.Path, c.etcd.command.Args[1:]...)
	again.Dir = c.dir
	c.etcd, err = StartProcess(again, c.etcd.logFile)
	if err != nil {
		return err
	}
	return c.StartAPIServer(ctx)
}
