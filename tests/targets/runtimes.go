// runtimes CASE THREADS: the goroutines share the steps. tests/planted.txt has the answers.
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

type link struct{ next *link }

var (
	mutex   sync.Mutex
	tokens  = make(chan bool, 1)
	old     *link
	garbage []byte
)

//go:noinline
func compute(rounds int) (x uint64) {
	for i := 0; i < rounds; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func post() {
	mutex.Lock()
	compute(100)
	mutex.Unlock()
}

//go:noinline
func pass() {
	tokens <- true
	compute(100)
	<-tokens
}

// A goroutine that allocates faster than the collector marks must wait for it.
//
//go:noinline
func litter() {
	compute(100000)
	garbage = make([]byte, 200000)
}

func keepCollectorBusy() {
	for {
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
}

func main() {
	threads, _ := strconv.Atoi(os.Args[2])
	runtime.GOMAXPROCS(threads)
	step, steps := post, 1000000
	switch os.Args[1] {
	case "channel":
		step = pass
	case "collector":
		step, steps = litter, 1000
	case "busy-collector":
		step, steps = func() { compute(100000) }, 3000
		go keepCollectorBusy()
	}
	// Only one thread can follow a list.
	for i := 0; steps < 1000000 && i < 1000000; i++ {
		old = &link{old}
	}
	var group sync.WaitGroup
	for i := 0; i < threads; i++ {
		group.Add(1)
		go func() {
			for n := 0; n < steps/threads; n++ {
				step()
			}
			group.Done()
		}()
	}
	group.Wait()
}
