package transcript

import "hash/maphash"

// A Tree links a file's rows to their parents. It branches where the user went
// back and sent another prompt.
//
// Rows are numbered from 1, as they are added. A large file has a million, so the
// tree keeps hashes of their ids.
type Tree struct {
	seed    maphash.Seed
	numbers map[uint64]int32
	parents []int32
}

// NewTree returns an empty tree.
func NewTree() *Tree {
	return &Tree{seed: maphash.MakeSeed(), numbers: map[uint64]int32{}, parents: []int32{0}}
}

// Add ignores a row that has no id or is there already. One whose parent is not,
// as its line is damaged, follows the row before it.
func (t *Tree) Add(id, parent string) {
	if id == "" || t.Number(id) != 0 {
		return
	}
	number, above := int32(len(t.parents)), t.Number(parent)
	if above == 0 && parent != "" {
		above = number - 1
	}
	t.numbers[maphash.String(t.seed, id)], t.parents = number, append(t.parents, above)
}

// Number returns that of a row, or 0 if it is not in the tree.
func (t *Tree) Number(id string) int32 { return t.numbers[maphash.String(t.seed, id)] }

// Parent returns the number of a row's parent, or 0 for a root.
func (t *Tree) Parent(number int32) int32 { return t.parents[number] }

// Trunk says, by number, which rows lead to the last.
func (t *Tree) Trunk() []bool {
	trunk := make([]bool, len(t.parents))
	for n := int32(len(t.parents) - 1); n != 0; n = t.parents[n] {
		trunk[n] = true
	}
	return trunk
}
