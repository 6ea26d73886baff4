package rig

import (
	"context"
	"errors"
	"regexp"
)

var signInLink = regexp.MustCompile(`(?m)^(http://127\.0\.0\.1:\d+)/sign-in\?token=\w+$`)

// Page is `helm-operator ui`, run as a process.
type Page struct {
	*Process
	// URL has no path.
	URL string
}

// StartPage runs the command against the cluster, with its output in logFile, and waits for its first link.
func (c *Cluster) StartPage(ctx context.Context, binary, logFile string, args ...string) (*Page, error) {
	process, err := StartProcess(c.Prepare(binary, append([]string{"ui"}, args...)...), logFile)
	if err != nil {
		return nil, err
	}
	page := &Page{Process: process}
	return page, process.Await(ctx, func() error {
		link := signInLink.FindStringSubmatch(process.Log())
		if link == nil {
			return errors.New("the command has printed no link")
		}
		page.URL = link[1]
		return nil
	})
}

// Link returns the last one that the command has printed.
func (p *Page) Link() string {
	links := signInLink.FindAllString(p.Log(), -1)
	return links[len(links)-1]
}
