package spillway

import (
	"fmt"
	"iter"
	"runtime/debug"

	"github.com/spillway/spillway/exec"
)

// guard turns a panic in work into its error, so that no statement can crash the program.
func guard[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = panicError(r)
		}
	}()
	return work()
}

// guardEach turns a panic in seq into its last error. A panic in the loop over it stays a panic.
func guardEach[T any](seq iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		inLoop := false
		defer func() {
			if inLoop {
				return
			}
			if r := recover(); r != nil {
				yield(*new(T), panicError(r))
			}
		}()
		seq(func(x T, err error) bool {
			inLoop = true
			more := yield(x, err)
			inLoop = false
			return more
		})
	}
}

func panicError(value any) error {
	return &exec.PanicError{Value: fmt.Sprint(value), Stack: debug.Stack()}
}
