// Computes on many goroutines, with enough garbage to keep the runtime busy too.
package main

import (
	"fmt"
	"sync"
)

//go:noinline
func churn(rounds int) int {
	state, kept := 1, make([][]int, 16)
	for i := 0; i < rounds; i++ {
		state = state*1103515245 + 12345
		if i%2000 == 0 {
			kept[i/2000%16] = make([]int, 100+i%7)
		}
	}
	return state&1 + len(kept)
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return churn(5000000)
	}
	return descend(depth-1) + 1
}

func main() {
	var group sync.WaitGroup
	results := make([]int, 64)
	for i := range results {
		group.Add(1)
		go func(i int) {
			results[i] = descend(3)
			group.Done()
		}(i)
	}
	group.Wait()
	fmt.Println(results[0])
}
