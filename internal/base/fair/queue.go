package fair

import "container/list"

// Queue hands out in turn its newest item, and the oldest item of the next namespace. The zero
// Queue is empty. It is not safe for concurrent use.
type Queue[T comparable] struct {
	// byAge has every item, the oldest first.
	byAge  list.List
	places map[T]place
	// rotation has the namespaces with items. The first has the next turn.
	rotation   list.List
	namespaces map[string]*namespace
	// newestIsNext says which kind of turn comes next.
	newestIsNext bool
}

type namespace struct {
	name       string
	byAge      list.List
	inRotation *list.Element
}

// place is where an item stands in the two lists that hold it.
type place struct {
	namespace          *namespace
	inAll, inNamespace *list.Element
}

// Len is the number of items.
func (q *Queue[T]) Len() int { return len(q.places) }

// Has reports whether the item is waiting.
func (q *Queue[T]) Has(item T) bool {
	_, found := q.places[item]
	return found
}

// Add makes an item the newest. One that is waiting already keeps its place in its namespace.
func (q *Queue[T]) Add(item T, namespaceName string) {
	if known, found := q.places[item]; found {
		q.byAge.MoveToBack(known.inAll)
		return
	}
	if q.places == nil {
		q.places, q.namespaces = map[T]place{}, map[string]*namespace{}
	}
	in := q.namespaces[namespaceName]
	if in == nil {
		in = &namespace{name: namespaceName}
		in.inRotation, q.namespaces[namespaceName] = q.rotation.PushBack(in), in
	}
	q.places[item] = place{in, q.byAge.PushBack(item), in.byAge.PushBack(item)}
}

// Remove takes an item out, if it is waiting.
func (q *Queue[T]) Remove(item T) {
	at, found := q.places[item]
	if !found {
		return
	}
	delete(q.places, item)
	q.byAge.Remove(at.inAll)
	at.namespace.byAge.Remove(at.inNamespace)
	if at.namespace.byAge.Len() == 0 {
		q.rotation.Remove(at.namespace.inRotation)
		delete(q.namespaces, at.namespace.name)
	}
}

// Next takes out the item whose turn it is. The Queue must not be empty.
func (q *Queue[T]) Next() T {
	next := q.byAge.Back()
	if !q.newestIsNext {
		turn := q.rotation.Front()
		q.rotation.MoveToBack(turn)
		next = turn.Value.(*namespace).byAge.Front()
	}
	item := next.Value.(T)
	q.Remove(item)
	q.newestIsNext = !q.newestIsNext && q.Len() > 0
	return item
}
