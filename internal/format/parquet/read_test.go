package parquet

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/alp"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

const sharedFiles = "../../../../shared/parquet"

// locate finds a file in testdata or among the public ones.
func locate(t testing.TB, name string) string {
	for _, dir := range []string{"testdata", sharedFiles} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	t.Skipf("%s is not in %s", name, sharedFiles)
	return ""
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func open(t testing.TB, path string) source.Table {
	t.Helper()
	table, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// eachChunk calls visit with each chunk's first row and length, within a limit of memory.
func eachChunk(table source.Table, req source.Request, limit int64, visit func(r source.Reader, first, n int) error) (err error) {
	scan, err := table.Scan(context.Background(), req)
	if err != nil {
		return err
	}
	pool := memory.NewPool(limit)
	defer pool.Trim()
	budget := pool.NewBudget(memory.Limit{})
	defer budget.Close()
	return eachChunkOf(scan, budget, visit)
}

// eachChunkOf also closes the scan.
func eachChunkOf(scan source.Scan, budget *memory.Budget, visit func(r source.Reader, first, n int) error) (err error) {
	defer func() { err = errors.Join(err, scan.Close()) }()
	r, first := scan.NewReader(budget.NewAccount(nil)), 0
	for morsel := range scan.Morsels() {
		if err := r.Seek(morsel); err != nil {
			return err
		}
		for {
			_, n, err := r.Next()
			if err == nil && n > 0 {
				err = visit(r, first, n)
			}
			if err != nil {
				return err
			}
			if first += n; n == 0 {
				break
			}
		}
	}
	return nil
}

// valuesOf also checks that v keeps the promises of a vector.
func valuesOf(v *vector.Vector, typ vector.Type, n int) (values []vector.Value) {
	if v.Len != n || v.Type != typ || v.Dict != nil && (v.Dict.Lasting || v.Min < 0 || v.Max >= int64(v.Dict.Len())) {
		panic(fmt.Sprintf("%d rows of %s within %v, for %d of %s", v.Len, v.Type, v.Bounds, n, typ))
	}
	for i := range n {
		if !v.IsFlat() && !v.IsWide() && (v.Int(i) < v.Min || v.Int(i) > v.Max) {
			panic(fmt.Sprintf("%d is outside %v", v.Int(i), v.Bounds))
		}
		values = append(values, v.Value(i))
	}
	return values
}

func readColumn(table source.Table, name string, ranges ...source.Range) (values []vector.Value, err error) {
	field := slices.IndexFunc(table.Fields(), func(f vector.Field) bool { return f.Name == name })
	if field < 0 {
		return nil, fmt.Errorf("no field %s", name)
	}
	err = eachChunk(table, source.Request{Columns: []int{field}, Ranges: ranges}, 64<<20, func(r source.Reader, _, n int) error {
		v, err := r.Column(0)
		if err == nil {
			values = append(values, valuesOf(v, table.Fields()[field].Type, n)...)
		}
		return err
	})
	return values, err
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one that says %s", err, text)
	}
}

// digest is described in testdata/README.md.
func digest(values []vector.Value) string {
	texts := make([]string, len(values))
	for i, x := range values {
		switch kind := x.Type.Kind; {
		case x.Null || kind == vector.Varchar || kind == vector.Decimal:
			texts[i] = x.String()
		case kind == vector.Varbinary:
			texts[i] = hex.EncodeToString([]byte(x.Str))
		case x.Type.IsFloat():
			texts[i] = strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%.12e", x.Float()), "+"))
		default:
			texts[i] = strconv.FormatInt(x.Int(), 10)
		}
	}
	return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(texts, "|"))))
}

func TestAgainstDuckDB(t *testing.T) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/digests.tsv")))) {
		cells := strings.Split(strings.TrimSpace(line), "\t")
		t.Run(cells[0]+"/"+cells[1], func(t *testing.T) {
			table := open(t, locate(t, cells[0]))
			values, err := readColumn(table, cells[1])
			if err != nil || digest(values) != cells[3] || len(values) > 0 && values[0].Type.String() != cells[2] {
				t.Errorf("want %s, got %v of %v; error %v", cells[2], values[:min(len(values), 8)], table.Fields(), err)
			}
		})
	}
}

func TestAgainstExpectedCSV(t *testing.T) {
	for _, name := range []string{"delta_binary_packed", "delta_byte_array", "delta_encoding_optional_column"} {
		table := open(t, locate(t, name+".parquet"))
		want := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(locate(t, name+"_expect.csv"))))).ReadAll())[1:]
		for i, f := range table.Fields() {
			values, err := readColumn(table, f.Name)
			if err != nil || len(values) != len(want) {
				t.Fatalf("%s, %s: %d rows; error %v", name, f.Name, len(values), err)
			}
			for row, x := range values {
				if x.String() != want[row][i] && (!x.Null || want[row][i] != "") {
					t.Fatalf("%s, %s, row %d: got %v, want %s", name, f.Name, row, x, want[row][i])
				}
			}
		}
	}
}

// DuckDB does not read this codec. The values are those of the same table in lz4_raw_compressed.parquet.
func TestHadoopLZ4(t *testing.T) {
	framed, raw := open(t, locate(t, "hadoop_lz4_compressed.parquet")), open(t, locate(t, "lz4_raw_compressed.parquet"))
	for _, f := range raw.Fields() {
		if got, want := must(readColumn(framed, f.Name)), must(readColumn(raw, f.Name)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", f.Name, got, want)
		}
	}
}

func TestRefusedColumns(t *testing.T) {
	table := open(t, locate(t, "types_v2_zstd.parquet"))
	_, err := readColumn(table, "list")
	wantError(t, err, `column "list": nested`)
	_, err = readColumn(table, "span")
	wantError(t, err, `column "span": type INTERVAL`)
}

func TestChecksum(t *testing.T) {
	_, err := readColumn(open(t, locate(t, "datapage_v1-corrupt-checksum.parquet")), "a")
	wantError(t, err, "checksum")
}

// record is written by parquet-go, in each encoding that it has.
type record struct {
	Plain    int64    `parquet:"plain,plain"`
	Sparse   *int32   `parquet:"sparse,plain"`
	Indexed  *int64   `parquet:"indexed,dict"`
	Delta    int32    `parquet:"delta,delta"`
	Split    float64  `parquet:"split,split"`
	Packed   float64  `parquet:"packed"`
	Flag     *bool    `parquet:"flag"`
	Word     *string  `parquet:"word,dict"`
	Many     string   `parquet:"many,dict"`
	Overflow *string  `parquet:"overflow,dict"`
	Text     *string  `parquet:"text,plain"`
	Prefixed string   `parquet:"prefixed,delta"`
	Fixed    [3]uint8 `parquet:"fixed"`
}

func unlessNull[T any](row int, x T) *T {
	if row/5000%4 == 1 || row/5000%4 == 2 && row%3 == 0 {
		return nil
	}
	return &x
}

func recordAt(row int) record {
	return record{
		Plain: int64(row), Sparse: unlessNull(row, int32(-row)), Indexed: unlessNull(row, int64(row%700)<<40),
		Delta: int32(row * row * 40503), Split: float64(row) / 3, Packed: float64(row%999) / 100, Flag: unlessNull(row, row%7 < 3),
		Word: unlessNull(row, fmt.Sprint("w", (row*7)%(10+row/9000))), Many: fmt.Sprint(row % 5000), Overflow: unlessNull(row, fmt.Sprint("row ", row)),
		Text: unlessNull(row, strings.Repeat("é", row%90)), Prefixed: fmt.Sprint("prefix ", row), Fixed: [3]uint8{uint8(row), 1, 2},
	}
}

func (r record) texts() []string {
	flag := "NULL"
	if r.Flag != nil {
		flag = vector.BoolValue(*r.Flag).String()
	}
	return []string{
		text(&r.Plain), text(r.Sparse), text(r.Indexed), text(&r.Delta), text(&r.Split), text(&r.Packed), flag,
		text(r.Word), r.Many, text(r.Overflow), text(r.Text), r.Prefixed, string(r.Fixed[:]),
	}
}

func text[T any](x *T) string {
	if x == nil {
		return "NULL"
	}
	return fmt.Sprint(*x)
}

func writeRows[T any](t *testing.T, path string, n int, at func(row int) T, options ...parquetgo.WriterOption) string {
	t.Helper()
	rows := make([]T, n)
	for i := range rows {
		rows[i] = at(i)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := parquetgo.WriteFile(path, rows, append(options, parquetgo.DefaultEncodingFor(parquetgo.Double, new(alp.Encoding)))...); err != nil {
		t.Fatal(err)
	}
	return path
}

// Chunks start and end anywhere in pages, and each column is left out of some.
func TestColumnsReadInAnyChunks(t *testing.T) {
	const rows = 60_000
	for seed, options := range [][]parquetgo.WriterOption{
		{parquetgo.DataPageVersion(1), parquetgo.PageBufferSize(3000), parquetgo.Compression(&parquetgo.Snappy)},
		{parquetgo.DataPageVersion(2), parquetgo.PageBufferSize(40_000), parquetgo.Compression(&parquetgo.Gzip), parquetgo.MaxRowsPerRowGroup(25_001)},
		{parquetgo.DataPageVersion(2), parquetgo.PageBufferSize(4 << 20)},
		{parquetgo.DataPageVersion(1), parquetgo.PageBufferSize(4 << 20), parquetgo.Compression(&parquetgo.Snappy)},
		{parquetgo.DataPageVersion(2), parquetgo.PageBufferSize(300_000), parquetgo.Compression(&parquetgo.Snappy)},
	} {
		table := open(t, writeRows(t, "records.parquet", rows, recordAt, append(options, parquetgo.DictionaryMaxBytes(64<<10))...))
		req := source.Request{Readers: 3, Memory: 6 << 20}
		for field := range table.Fields() {
			req.Columns = append(req.Columns, field)
		}
		rng, total, coded := rand.New(rand.NewPCG(uint64(seed), 0)), 0, 0
		err := eachChunk(table, req, 64<<20, func(r source.Reader, first, n int) error {
			want := make([][]string, n)
			for i := range want {
				want[i] = recordAt(first + i).texts()
			}
			total += n
			for _, field := range rng.Perm(len(req.Columns))[:8] {
				v, err := r.Column(field)
				if err != nil {
					return err
				}
				if v.Dict != nil && v.Dict.Len() > 1 {
					coded++
				}
				for i, x := range valuesOf(v, table.Fields()[field].Type, n) {
					if x.String() != want[i][field] {
						return fmt.Errorf("%s, row %d: got %v, want %s", table.Fields()[field].Name, first+i, x, want[i][field])
					}
				}
			}
			return nil
		})
		if err != nil || total != rows || coded == 0 {
			t.Errorf("options %d: %d rows, %d coded vectors; error %v", seed, total, coded, err)
		}
	}
}

func TestRangesSkipRowGroups(t *testing.T) {
	type row struct {
		ID    int64   `parquet:"id"`
		Score float64 `parquet:"score"`
		Big   uint32  `parquet:"big"`
	}
	table := open(t, writeRows(t, "f.parquet", 400, func(i int) row {
		r := row{int64(i), float64(i), uint32(i) * 10_000_000}
		if i == 150 {
			r.Score = math.NaN()
		}
		return r
	}, parquetgo.MaxRowsPerRowGroup(100)))
	float := vector.EncodeFloat
	for _, c := range []struct {
		field       int
		least, most int64
		keeps       []int64
		drops       int64
	}{
		{0, 199, 200, []int64{199, 200}, 300},
		{1, float(350), math.MaxInt64, []int64{150, 350}, -1},
		{1, nan, nan, []int64{150}, -1},
		{1, float(10), float(20), []int64{10}, 399},
		{2, 2_100_000_000, 2_200_000_000, []int64{210, 220}, 199},
	} {
		ids := must(readColumn(table, "id", source.Range{Field: c.field, Bounds: vector.Bounds{Min: c.least, Max: c.most}}))
		has := func(id int64) bool { return slices.Contains(ids, vector.IntValue(vector.BigInt.Type(), id)) }
		if has(c.drops) || slices.ContainsFunc(c.keeps, func(id int64) bool { return !has(id) }) {
			t.Errorf("%+v: read %d rows", c, len(ids))
		}
	}
}

func TestEstimates(t *testing.T) {
	type row struct {
		Key   int64  `parquet:"key,plain"`
		Runs  int64  `parquet:"runs,plain"`
		Drawn int64  `parquet:"drawn,dict"`
		Word  string `parquet:"word,dict"`
		Dense *int32 `parquet:"dense,plain"`
	}
	const rows = 200_000
	rng := rand.New(rand.NewPCG(1, 0))
	at := func(i int) row {
		return row{int64(i) * 3, int64(i/4) * 100, rng.Int64N(30_000) << 20, fmt.Sprint(i % 7), unlessNull(i, int32(i%1000))}
	}
	stats := open(t, writeRows(t, "f.parquet", rows, at, parquetgo.MaxRowsPerRowGroup(20_000))).Stats()
	for i, want := range []float64{rows, rows / 4, 30_000, 7, 1000} {
		if c := stats.Columns[i]; math.Abs(float64(c.Distinct)-want) > want/10 || c.Bounds != nil || c.Sorted || c.Unique || c.NotNull != (i < 4) {
			t.Errorf("column %d has %v values, but its statistics are %+v", i, want, c)
		}
	}
	if stats.Rows != rows || !stats.Counted || *stats.Columns[0].Range != (vector.Bounds{Max: 3 * (rows - 1)}) || stats.Columns[4].Nulls < rows/4 {
		t.Errorf("%+v", stats)
	}

	sample := open(t, writeRows(t, "f.parquet", 10*sampleRows, at, parquetgo.MaxRowsPerRowGroup(7000))).Stats().Sample
	for i := range sampleRows {
		if row := int(sample.Cols[0].Int(i) / 3); row/10 != i || string(sample.Cols[3].Str(i)) != fmt.Sprint(row%7) {
			t.Fatalf("row %d of the sample is row %d of the file, with word %s", i, row, sample.Cols[3].Str(i))
		}
	}
}

func TestFilesMatchByName(t *testing.T) {
	type first struct {
		ID         int32
		Name, Only string
		Clash      int32
	}
	type second struct {
		Extra       bool
		Clash, NAME string
		ID          int64
	}
	dir := t.TempDir()
	writeRows(t, filepath.Join(dir, "a.parquet"), 1, func(int) first { return first{1, "one", "x", 0} })
	writeRows(t, filepath.Join(dir, "b.parquet"), 1, func(int) second { return second{true, "y", "two", 1 << 40} })
	table := open(t, filepath.Join(dir, "*.parquet"))
	if got := fmt.Sprint(must(readColumn(table, "ID")), must(readColumn(table, "Name"))); got != "[1 1099511627776] [one two]" {
		t.Errorf("got %s", got)
	}
	_, err := readColumn(table, "Only")
	wantError(t, err, `b.parquet: column "Only": the first file has it`)
	_, err = readColumn(table, "Clash")
	wantError(t, err, "VARCHAR here, but INT")
	_, err = Open(t.Context(), filepath.Join(dir, "*.csv"))
	wantError(t, err, "no file matches")
	if _, err = Open(t.Context(), filepath.Join(dir, "c.parquet")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestChangedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.parquet")
	write := func(n int, x int64) {
		writeRows(t, path, n, func(int) struct{ X int64 } { return struct{ X int64 }{x} })
	}
	write(10, 1)
	table, before := open(t, path), must(os.Stat(path))
	write(10, 2)
	if err := os.Chtimes(path, before.ModTime(), before.ModTime()); err != nil {
		t.Fatal(err)
	}
	_, err := readColumn(table, "X")
	wantError(t, err, "has changed")

	err = eachChunk(open(t, path), source.Request{Columns: []int{0}}, 1<<20, func(r source.Reader, _, _ int) error {
		write(5000, 3)
		_, err := r.Column(0)
		return err
	})
	wantError(t, err, "has changed")
}

func TestPagesCountAgainstTheAccount(t *testing.T) {
	type row struct {
		X int64 `parquet:"x,plain"`
	}
	for pageBytes, fits := range map[int]bool{64 << 10: true, 8 << 20: false} {
		table := open(t, writeRows(t, "f.parquet", 400_000, func(i int) row { return row{int64(i)} }, parquetgo.PageBufferSize(pageBytes), parquetgo.Compression(&parquetgo.Gzip)))
		err := eachChunk(table, source.Request{Columns: []int{0}}, 2<<20, func(r source.Reader, _, _ int) error {
			_, err := r.Column(0)
			return err
		})
		if _, refused := errors.AsType[*memory.LimitError](err); refused == fits || fits && err != nil {
			t.Errorf("pages of %d bytes: error %v", pageBytes, err)
		}
	}
}

func TestInvalidUTF8(t *testing.T) {
	type row struct {
		S string `parquet:"s,plain"`
	}
	for _, bad := range []int{0, 50, 99} {
		_, err := readColumn(open(t, writeRows(t, "f.parquet", 100, func(i int) row {
			if i == bad {
				return row{"\xc3"}
			}
			return row{"abc"}
		})), "s")
		wantError(t, err, "UTF-8")
	}
}

func TestHalfFloat(t *testing.T) {
	for half, want := range map[uint16]float64{0x3C00: 1, 0xC100: -2.5, 0x7BFF: 65504, 0x0001: 0x1p-24, 0xFC00: math.Inf(-1), 0x7E00: math.NaN()} {
		if got := halfFloat(half); vector.EncodeFloat(got) != vector.EncodeFloat(want) {
			t.Errorf("%#x: got %v, want %v", half, got, want)
		}
	}
}
