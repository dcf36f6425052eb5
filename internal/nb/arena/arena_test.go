package arena

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestListsStartEmptyAndStayApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var numbers Of[int]
	for range 200 {
		lists := make([][]int, random.IntN(1<<random.IntN(10)))
		for i := range lists {
			count := random.IntN(100)
			lists[i] = numbers.Take(count)
			if cap(lists[i]) != count || !slices.Equal(lists[i], make([]int, count)) {
				t.Fatalf("Take(%d) = %v with room for %d", count, lists[i], cap(lists[i]))
			}
			for j := range lists[i] {
				lists[i][j] = i + 1
			}
		}
		for i, list := range lists {
			if !slices.Equal(list, slices.Repeat([]int{i + 1}, len(list))) {
				t.Fatalf("list %d was overwritten: %v", i, list)
			}
		}
		if numbers.Reset(); len(numbers.kept) > maxKept {
			t.Fatalf("%d values are kept", len(numbers.kept))
		}
	}
}

func TestResetMakesMemoryServeAgain(t *testing.T) {
	var numbers Of[int]
	values := []int{1, 2, 3}
	allocations := testing.AllocsPerRun(5, func() {
		for range 100 {
			if clone := numbers.Clone(values); !slices.Equal(clone, values) {
				t.Fatalf("Clone = %v", clone)
			}
		}
		numbers.Reset()
	})
	if allocations != 0 {
		t.Errorf("%v allocations after the first use", allocations)
	}
}
