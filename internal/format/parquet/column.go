package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const minSkipRows = 64

// scratch is the room that a reader's columns share, since they decode one at a time.
type scratch struct {
	pages   pageReader
	indices []uint32
	levels  []uint32 // 1 for a value, 0 for a NULL
	mask    vector.Mask
	flat    vector.Buffer
}

func (s *scratch) resize(rows int) {
	a := s.pages.account
	s.indices, s.levels = memory.Resize(a, s.indices, rows), memory.Resize(a, s.levels, rows)
	s.mask = memory.Resize(a, s.mask, vector.MaskWords(rows))
}

// column is a cursor over the rows of one column chunk after another.
type column struct {
	*scratch
	typ vector.Type // the table's, which may be wider than the file's

	leaf       *leaf
	codec      format.CompressionCodec
	rows, row  int64 // the chunk's, and the next to be read
	nextPage   int64
	dictionary dictionary

	// The current page. Its body is read only when one of its rows is wanted.
	page      page
	left      int
	loaded    bool
	indexed   bool // its values are indices rather than plain
	nullRuns  hybrid
	indexRuns hybrid
	plain     []byte // the values left, or if the page is streamed those last taken
	streamed  bool

	body     pageBuffer
	stream   pageStream
	expander expander
	decoder  plainDecoder
	out      vector.Buffer
	joined   *vector.Builder
}

func newColumn(t vector.Type, s *scratch) *column {
	a := s.pages.account
	c := &column{scratch: s, typ: t, out: vector.Buffer{Account: a}, joined: vector.NewBuilder(t, a)}
	c.stream.pages = &s.pages
	c.decoder.setAccount(a)
	c.dictionary.plain.setAccount(a)
	c.dictionary.codes.Account, c.dictionary.scratch.Account = a, a
	return c
}

// start moves to the first row of a chunk.
func (c *column) start(l *leaf, chunk *chunkMeta) {
	c.leaf, c.codec, c.rows, c.nextPage = l, chunk.Codec, chunk.NumValues, chunk.firstPage()
	c.row, c.left = 0, 0
	c.dictionary.present, c.dictionary.entries = false, nil
}

// read returns n rows starting at row, which must not lie behind the cursor.
func (c *column) read(row int64, n int) (*vector.Vector, error) {
	if err := c.skipTo(row, max(n, minSkipRows)); err != nil {
		return nil, err
	}
	c.joined.Reset()
	for c.joined.Len() < n {
		piece, err := c.readPiece(n - c.joined.Len())
		if err != nil || piece.Len == n {
			return piece, err
		}
		if c.typ.IsString() {
			// Few bytes of indices can stand for any amount of text.
			piece = c.flat.Flat(piece)
			if piece.Size()+c.joined.Size() > maxPageBytes {
				return nil, errors.New("a few thousand rows hold more than 1 GB of text")
			}
			if err := c.pages.account.Check(int64(piece.Size())); err != nil {
				return nil, err
			}
		}
		c.joined.Append(piece)
	}
	return c.joined.Vector(), nil
}

// skipTo moves the cursor, by up to step rows at a time within a page.
func (c *column) skipTo(row int64, step int) error {
	for c.row < row {
		if err := c.findPage(); err != nil {
			return err
		}
		if int64(c.left) <= row-c.row {
			c.advance(c.left)
			continue
		}
		n := int(min(row-c.row, int64(step)))
		c.resize(n)
		values, err := c.readLevels(c.levels)
		if err != nil {
			return err
		}
		switch {
		case c.indexed:
			err = c.indexRuns.skip(values)
		case c.streamed:
			_, err = c.stream.take(c.leaf, values)
		default:
			c.plain, err = skipPlain(c.leaf, c.plain, values)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *column) advance(n int) { c.row, c.left = c.row+int64(n), c.left-n }

// findPage reads headers until the current page has rows left.
func (c *column) findPage() error {
	for c.left == 0 {
		if err := c.pages.header(&c.page, c.nextPage); err != nil {
			return err
		}
		if c.page.Type == format.DictionaryPage {
			if c.dictionary.present {
				return damaged("a column chunk has two dictionaries")
			}
			c.dictionary.page, c.dictionary.present = c.page, true
		}
		rows, encoding := c.page.contents()
		if int64(rows) > c.rows-c.row {
			return damaged("a page has more rows than its row group")
		}
		c.nextPage, c.left, c.loaded = c.page.end(), rows, false
		c.indexed = c.leaf.physical == format.Boolean || encoding == format.RLEDictionary || encoding == oldDictionary
	}
	return nil
}

// load reads the current page's body and finds its levels and values.
func (c *column) load() (err error) {
	var data []byte
	if c.streamed = !c.indexed && c.pages.streams(&c.page, c.codec); c.streamed {
		data, err = c.stream.open(&c.page, c.codec, c.leaf.optional)
	} else {
		data, err = c.pages.body(&c.page, c.codec, &c.body)
	}
	if err != nil {
		return err
	}
	rows, encoding := c.page.contents()
	var levels []byte
	switch {
	case c.page.Type == format.DataPageV2:
		c.nullRuns = hybrid{data: data[c.page.V2.RepetitionBytes:c.page.levelBytes()], width: 1}
		data = data[c.page.levelBytes():]
	case !c.leaf.optional:
	case c.page.V1.LevelEncoding == format.BitPacked:
		size := min((rows+7)/8, len(data))
		levels, data = data[:size], data[size:]
		for i, b := range levels {
			levels[i] = bits.Reverse8(b) // this old encoding starts at the top bit
		}
		c.nullRuns = packedBits(levels)
	default:
		levels, data = cutLength(data)
		c.nullRuns = hybrid{data: levels, width: 1}
	}
	switch isBoolean := c.leaf.physical == format.Boolean; {
	case isBoolean && encoding == format.Plain:
		c.indexRuns = packedBits(data)
	case isBoolean && encoding == format.RLE:
		data, _ = cutLength(data)
		c.indexRuns = hybrid{data: data, width: 1}
	case isBoolean || !c.indexed:
		c.plain, err = c.expander.expand(c.pages.account, c.leaf, encoding, data, rows)
		c.indexRuns = hybrid{}
	case len(data) > 0 && data[0] <= 32:
		c.indexRuns = hybrid{data: data[1:], width: int(data[0])}
	default:
		c.indexRuns = hybrid{}
	}
	c.loaded = err == nil
	return err
}

// cutLength splits off the bytes that a leading length covers. If they are not
// there it returns nothing, which the first read then reports.
func cutLength(data []byte) (front, rest []byte) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

// readLevels moves past len(levels) rows of the current page and returns how
// many are not NULL. It need not write the levels if that is all of them.
func (c *column) readLevels(levels []uint32) (values int, err error) {
	if !c.loaded {
		if err := c.load(); err != nil {
			return 0, err
		}
	}
	c.advance(len(levels))
	if !c.leaf.optional || c.nullRuns.skipRepeats(1, len(levels)) {
		return len(levels), nil
	}
	err = c.nullRuns.read(levels)
	return int(kernel.Sum(levels)), err
}

// readPiece returns up to limit rows that decode alike: those of one plain page,
// or of consecutive pages of indices.
func (c *column) readPiece(limit int) (*vector.Vector, error) {
	if err := c.findPage(); err != nil {
		return nil, err
	}
	if c.resize(limit); c.indexed {
		return c.readIndexed(limit)
	}
	rows := min(limit, c.left)
	values, err := c.readLevels(c.levels[:rows])
	if err != nil || values == 0 {
		return c.allNull(rows), err
	}
	if c.streamed {
		if c.plain, err = c.stream.take(c.leaf, values); err != nil {
			return nil, err
		}
	}
	var v *vector.Vector
	if v, c.plain, err = c.decoder.decode(c.leaf, c.plain, values); err != nil {
		return nil, err
	}
	if v.Type = c.typ; values == rows {
		return v, nil
	}
	for i := range c.indices[:values] {
		c.indices[i] = uint32(i)
	}
	return c.gather(v, rows, values), nil
}

func (c *column) readIndexed(limit int) (*vector.Vector, error) {
	rows, values, written := 0, 0, 0 // levels are written only as far as the last NULL
	for c.indexed && rows < limit {
		levels := c.levels[rows:][:min(limit-rows, c.left)]
		n, err := c.readLevels(levels)
		if err == nil {
			err = c.indexRuns.read(c.indices[values:][:n])
		}
		if n < len(levels) {
			fill(c.levels[written:rows], 1)
			written = rows + len(levels)
		}
		if rows, values = rows+len(levels), values+n; err == nil && rows < limit {
			err = c.findPage()
		}
		if err != nil {
			return nil, err
		}
	}
	if values == 0 {
		return c.allNull(rows), nil
	}
	if values < rows {
		fill(c.levels[written:rows], 1)
	}
	entries, err := c.dictionaryEntries()
	if err != nil {
		return nil, err
	}
	valid := c.mask[:vector.MaskWords(values)]
	if kernel.InRange(valid, c.indices[:values], 0, uint32(entries.Len-1)); valid.Count() < values {
		return nil, damaged("an index lies outside its dictionary")
	}
	return c.gather(entries, rows, values), nil
}

func (c *column) allNull(rows int) *vector.Vector {
	return c.out.Constant(vector.NullValue(c.typ), rows)
}

// gather returns rows rows, of which those that the levels mark take the leading indices of v in turn.
func (c *column) gather(v *vector.Vector, rows, values int) *vector.Vector {
	indices, levels := c.indices[:rows], c.levels[:rows]
	if values == rows {
		return c.out.Gather(v, indices)
	}
	for i := rows - 1; i >= 0; i-- {
		values -= int(levels[i])
		indices[i] = indices[values] * levels[i]
	}
	out := c.out.Gather(v, indices)
	out.Nulls = c.out.NewMask(rows)
	kernel.InRange(out.Nulls, levels, 0, 0)
	return out
}
