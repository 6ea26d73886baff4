package model

// Rendering says what is done to a chart's output beyond its post-renderers.
type Rendering struct {
	// Hooks says whether and how hooks are post-rendered.
	Hooks HookPostRendering
	// CommonLabels and CommonAnnotations are set on each object after the post-renderers,
	// and OriginLabels after those. CRDs from crds/ get only OriginLabels.
	CommonLabels, CommonAnnotations, OriginLabels map[string]string
	// AllowDNSLookups lets getHostByName resolve names.
	AllowDNSLookups bool
}

// NamesOrigin reports whether the objects name their HelmRelease by OriginLabels. They then
// need no annotation of the operator's for that.
func (r Rendering) NamesOrigin() bool { return len(r.OriginLabels) > 0 }

// SetsMetadata reports whether there is any label or annotation to set.
func (r Rendering) SetsMetadata() bool {
	return len(r.CommonLabels)+len(r.CommonAnnotations)+len(r.OriginLabels) > 0
}

// HookPostRendering is Helm 4's post-render strategy.
type HookPostRendering string

const (
	// HooksAsHelm is the default of the Def's version of Helm.
	HooksAsHelm HookPostRendering = ""
	// HooksCombined post-renders hooks and templates in one stream.
	HooksCombined HookPostRendering = "combined"
	// HooksSeparate post-renders them in two.
	HooksSeparate HookPostRendering = "separate"
	// HooksLeftOut leaves hooks as they were rendered.
	HooksLeftOut HookPostRendering = "nohooks"
)
