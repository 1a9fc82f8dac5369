package spillway_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/spillway/spillway"

// layers lists the packages from the top down. Each may import only those after it. An entry
// includes the packages beneath it, and "." is the root package.
var layers = []string{
	"cmd/spillway", "bench", "server", "driver",
	".",
	"internal/compile", "internal/physical", "internal/optimizer", "internal/sql",
	"internal/catalog", "internal/storage", "internal/format",
	"plan",
	"operators",
	"exec", "spill", "source", "runtimefilter",
	"expr",
	"internal/sqltest", "internal/vectortest",
	"session", "vector", "memory", "internal/kernel", "internal/extent", "internal/suggest",
}

func layerOf(dir string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return dir == layer || strings.HasPrefix(dir, layer+"/") })
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		_, noModule := os.Stat(filepath.Join(path, "go.mod"))
		if path != "." && (noModule == nil || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return filepath.SkipDir
		}
		pkg, err := build.ImportDir(path, 0)
		if len(pkg.GoFiles) == 0 {
			return nil
		}
		dir := filepath.ToSlash(path)
		if layerOf(dir) < 0 {
			t.Errorf("%s is in no layer", dir)
		}
		for _, imported := range pkg.Imports {
			if rest, ours := strings.CutPrefix(imported, module); ours && layerOf(filepath.ToSlash(filepath.Clean("."+rest))) < layerOf(dir) {
				t.Errorf("%s imports %s, which is above it", dir, imported)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
