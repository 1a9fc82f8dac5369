package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/spillway/spillway/source"
)

// readDamaged reads all that it can of a file and returns the first error. A vector that breaks its promises panics.
func readDamaged(t *testing.T, path string, data []byte) (first error) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	table, err := Open(t.Context(), path)
	if err != nil {
		return err
	}
	table.Stats()
	for field, f := range table.Fields() {
		err := eachChunk(table, source.Request{Columns: []int{field}}, 8<<20, func(r source.Reader, _, n int) error {
			v, err := r.Column(0)
			if err == nil {
				valuesOf(v, f.Type, n)
			}
			return err
		})
		if first == nil {
			first = err
		}
	}
	return first
}

// withoutChecksums returns a file whose damage reaches the decoders.
func withoutChecksums(t *testing.T, version int) []byte {
	data := must(os.ReadFile(writeRows(t, "f.parquet", 60, func(row int) record { return recordAt(10_000 + row) }, parquetgo.DataPageVersion(version))))
	table := open(t, writeFile(t, data)).(*table)
	r := pageReader{handle: must(table.files[0].open())}
	defer func() { _ = r.handle.os.Close() }()
	for field := range table.fields {
		var p page
		for offset, rows := table.groups[0].chunk(field).firstPage(), 0; rows == 0; offset = p.end() {
			if err := r.header(&p, offset); err != nil {
				t.Fatal(err)
			}
			// The checksum is the fourth field. Retyped from i32 to i64, it is skipped as unknown.
			at := int(offset)
			for range 3 {
				_, n := binary.Uvarint(data[at+1:])
				at += 1 + n
			}
			data[at]++
			rows, _ = p.contents()
		}
	}
	return data
}

func writeFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "f.parquet")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRandomDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "damaged.parquet")
	for seed, whole := range [][]byte{withoutChecksums(t, 1), withoutChecksums(t, 2), must(os.ReadFile("testdata/types_v2_zstd.parquet"))} {
		if err := readDamaged(t, path, whole); err != nil && !strings.Contains(err.Error(), "nested") {
			t.Fatal(err)
		}
		rng, noticed := rand.New(rand.NewPCG(uint64(seed), 0)), 0
		for range damageRounds {
			data := slices.Clone(whole)
			for range 1 + rng.IntN(6) {
				data[rng.IntN(len(data))] = []byte{0, 0xFF, 0x7F, byte(rng.Uint32())}[rng.IntN(4)]
			}
			if err := readDamaged(t, path, data); err != nil && strings.Contains(err.Error(), "damaged:") {
				noticed++
			}
		}
		if noticed == 0 {
			t.Errorf("seed %d: no damage was noticed", seed)
		}
	}
}

const damageRounds = 150

func TestBadFooters(t *testing.T) {
	framed := func(footer []byte, size uint32, end string) []byte {
		return slices.Concat([]byte(magic), footer, binary.LittleEndian.AppendUint32(nil, size), []byte(end))
	}
	const depth = 20 << 20
	for want, data := range map[string][]byte{
		"not in Parquet format":   []byte("id,name\n1,one\n"),
		"cut short":               nil,
		"claims 4294967295 bytes": framed(nil, 1<<32-1, magic),
		"encryption":              framed([]byte{0}, 1, encryptedMagic),
		"cannot be decoded":       framed(bytes.Repeat([]byte{0x1C}, depth), depth, magic), // a struct in a struct in a struct
	} {
		_, err := Open(t.Context(), writeFile(t, data))
		wantError(t, err, want)
	}
}
