package kernel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Running the AVX2 kernels cannot show this on a CPU that has AVX-512 too.
func TestAVX2KernelsNeedNoAVX512(t *testing.T) {
	assembly, err := os.ReadFile("simd_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	newer := regexp.MustCompile(`AVX512|\b[XY](1[6-9]|[23]\d)\b`)
	checked := 0
	for function := range strings.SplitSeq(string(assembly), "// func ") {
		if name, _, _ := strings.Cut(function, "("); strings.Contains(name, "AVX2") {
			checked++
			if found := newer.FindString(function); found != "" {
				t.Errorf("%s uses %s", name, found)
			}
		}
	}
	if checked == 0 {
		t.Error("found no AVX2 kernels")
	}
}
