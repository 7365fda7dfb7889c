// A function that makes its goroutine's stack grow.
package main

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

func main() {
	println(descend(100000))
}
