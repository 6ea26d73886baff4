package model

import "reflect"

// Files is what one commit of a repository has besides its HelmReleases. In a plan it counts
// before the cluster and before a git server. The daemon has none, and a nil Files has nothing.
type Files struct {
	// Objects are the ConfigMaps, Secrets, Namespaces and source objects.
	Objects map[ObjectName]FileObject
	// WorkTree is nil if the files are in none.
	WorkTree *WorkTree
	// Offline is set if there is no cluster to ask for what the files lack.
	Offline bool
	// Secrets are the values from Secrets that were substituted into the files.
	Secrets []string
}

// ObjectName names an object of a kind whose group is beyond doubt.
type ObjectName struct{ Kind, Namespace, Name string }

func (n ObjectName) String() string { return n.Kind + " " + n.Namespace + "/" + n.Name }

// FileObject is an object in a file.
type FileObject struct {
	// Content is the whole object as decoded JSON. It is nil for one that the change deletes.
	Content map[string]any
	// Place is the file and the line.
	Place string
	// Hidden says why Content does not have the data that the cluster gets, as in "is encrypted".
	Hidden string
	// Unknown tells of what the file leaves open, such as a variable with no value.
	Unknown []string
	// Rivals are the contents of further definitions that differ, and Rival is the Place of one. Which is meant is then unknown.
	Rivals []map[string]any
	Rival  string
}

// Object returns an object, and whether the files decide what it is.
func (f *Files) Object(name ObjectName) (object FileObject, found bool) {
	if f == nil {
		return object, false
	}
	object, found = f.Objects[name]
	return object, found
}

// IsOffline reports whether there is no cluster.
func (f *Files) IsOffline() bool { return f != nil && f.Offline }

// Agree reports whether two commits have an object alike, or both lack it.
func (f *Files) Agree(other *Files, name ObjectName) bool {
	a, _ := f.Object(name)
	b, _ := other.Object(name)
	return reflect.DeepEqual(a.Content, b.Content) && reflect.DeepEqual(a.Rivals, b.Rivals)
}

// WorkTree is a git repository's files on the disk.
type WorkTree struct {
	Root string
	// Revision is the commit that the files are of. It is empty for files that may be uncommitted.
	Revision string
	// Remotes are the repository's URLs in their canonical form.
	Remotes []string
	// Branches are those into which the change may be merged.
	Branches []string
}

// Reads reports whether an object may decide the Def's chart, values or cluster.
func (d *Def) Reads(name ObjectName) bool {
	for _, from := range d.ValuesFrom {
		if name == (ObjectName{string(from.Kind), from.Namespace, from.Name}) {
			return true
		}
	}
	object := d.Chart.Object
	switch {
	case d.KubeConfig != nil && name == ObjectName{string(ValuesFromSecret), d.Ref.Namespace, d.KubeConfig.Secret}:
		return true
	case object == nil || object.Namespace != name.Namespace:
		return false
	case object.Template != nil:
		return name.Kind == object.Template.SourceKind && name.Name == object.Template.SourceName
	case object.Kind == KindHelmChart && (name.Kind == KindHelmRepository || name.Kind == KindGitRepository):
		// Only the HelmChart tells which one it comes from.
		return true
	}
	return name.Kind == object.Kind && name.Name == object.Name
}
