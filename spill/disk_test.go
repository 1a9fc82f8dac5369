package spill_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/spill/spilltest"
	"github.com/spillway/spillway/vector"
)

func TestFaultAtEachCall(t *testing.T) {
	in := batchOf(noise(1, 80*kb), pattern(80*kb))
	run := func(q *query) error {
		var pages []*spill.Page
		for range 4 {
			p, err := q.owner.NewWriter(nil).NewPage(in)
			if err != nil {
				if err != q.store.Err() {
					q.t.Errorf("NewPage says %q, but Err %v", err, q.store.Err())
				}
				return err
			}
			pages = append(pages, p)
		}
		q.store.Evict(mb)
		if err := q.store.Err(); err != nil {
			return err
		}
		r := spill.NewReader(q.account)
		defer r.Release()
		for _, p := range pages {
			if got, err := r.Read(p); err != nil {
				return err
			} else if !sameLanes(got, in) {
				q.t.Error("a page came back changed")
			}
		}
		return q.store.Close()
	}
	symptoms := map[spilltest.Fault][]string{spilltest.Short: {"short write", "unexpected EOF"}, spilltest.Corrupt: {"damaged"}, spilltest.Fail: nil}
	for _, codec := range codecs {
		for fault, symptoms := range symptoms {
			t.Run(fmt.Sprint(codec, "/", fault), func(t *testing.T) {
				for n := int64(1); ; n++ {
					fs := &spilltest.FS{FailAt: n, Fault: fault}
					err := run(newQuery(t, 500*kb, spill.Options{Enabled: true, Force: n%2 == 0, Codec: codec, FS: fs}))
					if !fs.Fired() {
						if must(t, err); n != 20 { // create, space, close, and each way two frames a page
							t.Errorf("made %d calls, want 19", n-1)
						}
						return
					}
					named := func(s string) bool { return strings.Contains(fmt.Sprint(err), s) }
					if !named("spill file") || !errors.Is(err, spilltest.ErrInjected) && !slices.ContainsFunc(symptoms, named) {
						t.Errorf("call %d: got %v", n, err)
					}
				}
			})
		}
	}
}

func TestFailureStaysWithItsQuery(t *testing.T) {
	pool := memory.NewPool(mb)
	broken := newQueryIn(t, pool, 0, spill.Options{Enabled: true, FS: &spilltest.FS{FailAt: 1}})
	healthy := newQueryIn(t, pool, 0, spill.Options{Enabled: true, Codec: spill.None})
	pages := broken.pages(12)
	healthy.pages(30)
	must(t, healthy.store.Err())
	if err := broken.store.Err(); !errors.Is(err, spilltest.ErrInjected) || broken.onDisk(pages[11]) {
		t.Errorf("the largest holder's error is %v", err)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	notDir := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(notDir, nil, 0o600))
	for cause, c := range map[string]struct {
		opts    spill.Options
		written int64
	}{
		"spill_disk_limit":  {spill.Options{DiskLimit: 640 * kb}, 640 * kb},
		"nearly full":       {spill.Options{FS: &spilltest.FS{DiskSize: 20 * mb}}, 19 * mb},
		"spill_compression": {spill.Options{Codec: "gzip"}, 0},
		notDir:              {spill.Options{Dir: notDir}, 0},
	} {
		c.opts.Enabled, c.opts.Force = true, true
		q, in := newQuery(t, 0, c.opts), batchOf(noise(0, 64*kb-headerSize))
		var err error
		for i := 0; err == nil && i < 1000; i++ {
			_, err = q.owner.NewWriter(nil).NewPage(in)
		}
		if !strings.Contains(fmt.Sprint(err), cause) || q.fs.Size() != c.written {
			t.Errorf("got %v after %d bytes, want %q after %d", err, q.fs.Size(), cause, c.written)
		}
	}
}

func TestDiskSpaceIsReused(t *testing.T) {
	q, g := newQuery(t, 0, spill.Options{Enabled: true, Force: true}), vectortest.New(2)
	lanes, pages := noise(0, 64*kb), make([]*spill.Page, 100)
	var live, peak int
	for range 3000 {
		i := g.IntN(len(pages))
		if pages[i] != nil {
			live -= pages[i].Size()
			pages[i].Free()
		}
		pages[i] = q.page(batchOf(new(vector.Buffer).Slice(lanes, 0, 2+g.IntN(lanes.Len-2))))
		live += pages[i].Size()
		peak = max(peak, live)
	}
	if q.fs.Size() > int64(peak)*5/4 {
		t.Errorf("the file grew to %d bytes, for at most %d", q.fs.Size(), peak)
	}
}

func TestFileHasNoName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "made", "on", "demand")
	f, err := spill.OS.Create(dir)
	must(t, err)
	info, err := f.(*os.File).Stat()
	must(t, err)
	whileOpen, err := os.ReadDir(dir)
	must(t, errors.Join(err, f.Close()))
	if runtime.GOOS != "windows" && (len(whileOpen) > 0 || info.Mode().Perm() != 0o600) {
		t.Errorf("the open file is %v, of mode %v", whileOpen, info.Mode())
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
