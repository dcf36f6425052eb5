package scope

import "strings"

// mutation says what a call changes, going by the last part of its name.
type mutation uint8

const (
	changesReceiver mutation = 1 << iota
	changesArgument          // the first
	ifDiscarded              // elsewhere the same name returns a copy, which nobody would throw away
	ifGivenData              // without arguments it returns a result and leaves the receiver, as in statsmodels
)

var mutations = func() map[string]mutation {
	table := map[string]mutation{}
	for kind, names := range map[mutation]string{
		changesReceiver: `pop popitem popleft setdefault partial_fit fit_transform fit_predict fit_resample fit_generator
			fit_on_texts train_on_batch load_state_dict load_weights set_weights set_params add_ sub_ mul_ div_ zero_ fill_
			copy_ clamp_ normal_ uniform_ requires_grad_ squeeze_ unsqueeze_`,
		changesReceiver | ifGivenData: "fit",
		changesReceiver | ifDiscarded: `append appendleft extend extendleft insert remove discard add clear update sort reverse
			rotate fill itemset setflags move_to_end difference_update intersection_update symmetric_difference_update
			add_node add_edge add_nodes_from add_edges_from remove_node remove_edge compile adapt`,
		changesArgument:               "heappush heappop heapify heapreplace heappushpop insort insort_left insort_right setattr delattr",
		changesArgument | ifDiscarded: "shuffle fill_diagonal copyto putmask put_along_axis",
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = kind
		}
	}
	return table
}()

// mutationShapes has, for a first letter, a bit for each length of those names. It spares most calls the map.
var mutationShapes = func() (shapes [256]uint32) {
	for name := range mutations {
		shapes[name[0]] |= 1 << (len(name) % 32)
	}
	return shapes
}()

// usualModules are the names that modules nearly always go by.
var usualModules = setOf("np numpy jnp pd pandas tf torch os re plt sns sp scipy stats cv2 shutil operator bisect")

// call reads the arguments of the primary that starts at a token, and records what the call changes.
func (p *parser) call(first, root int) {
	callee := p.pos - 1
	arguments := p.arguments()
	if arguments.out != noRoot {
		p.record(Change, arguments.out, 0)
	}
	if p.at(callee) != identifier {
		return
	}
	p.noteCall(first, callee, arguments)
	if p.listsCalls {
		p.recordCall(first, root, callee, arguments.all)
	}
	method := root != noRoot && root != callee
	if arguments.inPlace && method && !isLayer(p.text(callee)) {
		p.record(Change, root, ByMethod)
		return
	}
	if !method && arguments.first == noRoot {
		return
	}
	name := p.text(callee)
	if mutationShapes[name[0]]>>(len(name)%32)&1 == 0 {
		return
	}
	kind := mutations[name]
	discarded := first == p.discarded && (p.endsStatement(p.pos) || p.peek() == kwFor)
	switch {
	case kind&ifDiscarded != 0 && (!discarded || arguments.copies):
	case kind&ifGivenData != 0 && p.pos == callee+3 && !discarded:
	case kind&changesReceiver != 0 && method && !usualModules[p.text(root)]:
		p.record(Change, root, ByMethod).attribute = int32(callee + 1)
	case kind&changesArgument != 0 && arguments.first != noRoot:
		p.record(Change, arguments.first, 0)
	}
}

// isLayer tells a class, as in nn.ReLU(inplace=True), from a method.
func isLayer(name string) bool { return name[0] >= 'A' && name[0] <= 'Z' }
