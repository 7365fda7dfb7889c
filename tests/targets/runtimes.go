// runtimes THREADS mutex|channel: goroutines share steps that all pass one mutex or one channel.
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync"
)

var (
	mutex  sync.Mutex
	tokens        = make(chan bool, 1)
	total  uint64 = 1
)

func work() {
	for i := 0; i < 100; i++ {
		total = total*6364136223846793005 + 1
	}
}

//go:noinline
func post() {
	mutex.Lock()
	work()
	mutex.Unlock()
}

//go:noinline
func pass() {
	tokens <- true
	work()
	<-tokens
}

func main() {
	threads, _ := strconv.Atoi(os.Args[1])
	step := map[string]func(){"mutex": post, "channel": pass}[os.Args[2]]
	runtime.GOMAXPROCS(threads)
	var group sync.WaitGroup
	for i := 0; i < threads; i++ {
		group.Add(1)
		go func() {
			for n := 0; n < 1000000/threads; n++ {
				step()
			}
			group.Done()
		}()
	}
	group.Wait()
}
