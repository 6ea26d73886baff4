package web

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// The measures of a graph, in pixels. The style sheet fits a node's text into them.
const (
	nodeWidth, nodeHeight = 232, 76
	columnGap, rowGap     = 64, 12
	headingHeight         = 28
	// mostEdges is the number past which lines would hide each other. Each stage then has one line to the next.
	mostEdges = 200
)

// graph is a rollout with its stages as columns.
type graph struct {
	// ID is that of its element, and stays while its first HelmRelease does.
	ID            string
	State         view.RolloutState
	Width, Height int
	Stages        []graphStage
	// Edges are SVG paths, from a dependency to what waits for it.
	Edges []string
	// At is the first stage that is in the rollout's State, counted from 1.
	At int
	// HasCycle is set if a HelmRelease depends on one of its own stage or a later one. No line is drawn for that.
	HasCycle bool
}

type graphStage struct {
	Number, X int
	State     view.RolloutState
	Nodes     []node
}

type node struct {
	view.RolloutMember
	X, Y, Width, Height int
	// Unseen counts its dependencies that do not exist, or that the user may not list.
	Unseen int
}

func graphOf(rollout view.Rollout) graph {
	first := rollout.Stages[0].HelmReleases[0].Of
	g := graph{ID: "rollout-" + string(first.UID), State: rollout.State, Width: len(rollout.Stages)*(nodeWidth+columnGap) - columnGap}
	g.At = 1 + slices.IndexFunc(rollout.Stages, func(stage view.RolloutStage) bool { return stage.State == rollout.State })
	placed := map[model.Ref]node{}
	for i, stage := range rollout.Stages {
		column := graphStage{Number: i + 1, X: i * (nodeWidth + columnGap), State: stage.State}
		for row, member := range stage.HelmReleases {
			each := node{RolloutMember: member, X: column.X, Y: headingHeight + row*(nodeHeight+rowGap), Width: nodeWidth, Height: nodeHeight}
			column.Nodes, placed[member.Of.Ref], g.Height = append(column.Nodes, each), each, max(g.Height, each.Y+nodeHeight+rowGap)
		}
		g.Stages = append(g.Stages, column)
	}
	for _, stage := range g.Stages {
		for i, to := range stage.Nodes {
			for _, dependency := range to.DependsOn {
				switch from, isPlaced := placed[dependency]; {
				case !isPlaced:
					stage.Nodes[i].Unseen++
				case from.X >= to.X:
					g.HasCycle = true
				case len(g.Edges) <= mostEdges:
					g.Edges = append(g.Edges, edge(from, to))
				}
			}
		}
	}
	if len(g.Edges) > mostEdges {
		g.Edges = nil
		for i, stage := range g.Stages[1:] {
			g.Edges = append(g.Edges, edge(g.Stages[i].Nodes[0], stage.Nodes[0]))
		}
	}
	return g
}

// edge runs in the gap between two rows where it passes a column, so that it does not seem to lead to a node there.
func edge(from, to node) string {
	const bend = columnGap / 2
	x, y, endX, endY := from.X+nodeWidth, from.Y+nodeHeight/2, to.X, to.Y+nodeHeight/2
	curve := func(x, y, endX, endY int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", x+bend, y, endX-bend, endY, endX, endY)
	}
	if endX-x == columnGap {
		return fmt.Sprintf("M%d %d%s", x, y, curve(x, y, endX, endY))
	}
	lane := to.Y + nodeHeight + rowGap/2
	return fmt.Sprintf("M%d %d%sH%d%s", x, y, curve(x, y, x+columnGap, lane), endX-columnGap, curve(endX-columnGap, lane, endX, endY))
}

// rolloutsPage is the body of the page of rollouts.
type rolloutsPage struct {
	*view.Snapshot
	Graphs []graph
	Claims []view.ContestedClaim
}

func (s *server) showRollouts(w http.ResponseWriter, r *request) error {
	snapshot, err := r.snapshot()
	if err != nil {
		return err
	}
	body := &rolloutsPage{Snapshot: snapshot, Claims: view.ContestedClaims(snapshot.HelmReleases)}
	for _, rollout := range view.Rollouts(snapshot.HelmReleases, s.Clock.Now()) {
		body.Graphs = append(body.Graphs, graphOf(rollout))
	}
	s.render(w, r, page{template: "rollouts", snapshot: snapshot, Title: "Rollouts", Section: "rollouts", Follows: followsFleet, Body: body})
	return nil
}
