// Many goroutines on small stacks that grow, with a result that any damage to them changes.
package main

import (
	"fmt"
	"sync"
	"sync/atomic"
)

//go:noinline
func climb(depth int, state uint64) uint64 {
	if depth == 0 {
		for i := 0; i < 20000; i++ {
			state = state*6364136223846793005 + 1
		}
		return state
	}
	return climb(depth-1, state+1) ^ uint64(depth)
}

func main() {
	var sum uint64
	var group sync.WaitGroup
	for i := 0; i < 500; i++ {
		group.Add(1)
		go func(seed int) {
			defer group.Done()
			for round := 0; round < 40; round++ {
				atomic.AddUint64(&sum, climb(seed%50, uint64(round)))
			}
		}(i)
	}
	group.Wait()
	fmt.Println(sum)
}
