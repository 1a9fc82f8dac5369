//go:build !race

package memory

import "golang.org/x/sys/unix"

const discardAdvice = unix.MADV_FREE

func advisePageSize([]byte, bool) {}
