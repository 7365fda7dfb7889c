// One goroutine for each of GOMAXPROCS counts keys in a map behind one mutex.
package main

import (
	"runtime"
	"sync"
)

const events = 6000000

var (
	mutex  sync.Mutex
	counts = map[int]int{}
)

func count(key int) {
	mutex.Lock()
	counts[key]++
	mutex.Unlock()
}

func main() {
	workers := runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for i := 0; i < workers; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for event := 0; event < events/workers; event++ {
				count(event % 65536)
			}
		}()
	}
	group.Wait()
}
