package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// A dictionary of strings is sorted into a vector.Dictionary if it is small, and
// either tiny or used by enough rows to repay the sorting.
const (
	maxSortedEntries, maxSortedBytes = 4096, 512 << 10
	tinyEntries, minRowsPerEntry     = 256, 4
)

// booleans lets bits be read as indices.
var booleans = &vector.Vector{Type: vector.Boolean.Type(), Len: 2, Width: 1, Data: []byte{0, 1}, Bounds: vector.Bounds{Max: 1}}

// dictionary is the dictionary page of a column chunk, which is read on first use.
type dictionary struct {
	page    page
	present bool
	// entries has a row for each index, in its most compact form. Gathering from
	// it therefore gives narrow numbers, codes, or spans of the page.
	entries *vector.Vector

	body    pageBuffer
	plain   plainDecoder
	lanes   pageBuffer
	compact vector.Vector
	codes   vector.Buffer
	scratch vector.Buffer

	// sorted outlasts the chunk, so that what operators remember of it stays useful.
	sorted   *vector.Dictionary
	reserved int64
}

func (c *column) dictionaryEntries() (*vector.Vector, error) {
	d := &c.dictionary
	switch n := int(d.page.Dictionary.NumValues); {
	case c.leaf.physical == format.Boolean:
		return booleans, nil
	case d.entries != nil:
		return d.entries, nil
	case !d.present || n == 0 || d.page.Dictionary.Encoding != format.Plain && d.page.Dictionary.Encoding != oldDictionary:
		return nil, damaged("a page refers to a dictionary that is missing")
	default:
		body, err := c.pages.body(&d.page, c.codec, &d.body)
		if err != nil {
			return nil, err
		}
		if err := c.pages.account.Check(8 * int64(min(n, len(body)))); err != nil {
			return nil, err
		}
		v, _, err := d.plain.decode(c.leaf, body, n)
		if err != nil {
			return nil, err
		}
		switch v.Type = c.typ; {
		case !v.IsFlat():
			err = d.narrow(c.pages.account, v)
		case n <= maxSortedEntries && len(body) <= maxSortedBytes && (n <= tinyEntries || int64(n)*minRowsPerEntry <= c.rows):
			err = d.sort(c.pages.account, v)
		default:
			d.entries = v
		}
		return d.entries, err
	}
}

func (d *dictionary) narrow(a *memory.Account, v *vector.Vector) error {
	var layout vector.Layout
	layout.Include(v)
	block, err := d.lanes.resize(a, layout.Size())
	if err != nil {
		return err
	}
	layout.Put(block, 0, v, &d.scratch)
	d.compact = layout.View(block)
	d.entries = &d.compact
	return nil
}

// sort makes the entries codes of a sorted dictionary: the previous one, if that has all the strings.
func (d *dictionary) sort(a *memory.Account, strings *vector.Vector) error {
	v, codes := d.codes.NewInts(vector.BigInt.Type(), strings.Len)
	if d.sorted == nil || !searchAll(codes, d.sorted, strings) {
		size := int64(strings.Size() + 8*strings.Len)
		if err := a.Reserve(size); err != nil {
			return err
		}
		a.Unreserve(d.reserved)
		sorted, sortedCodes := vector.NewDictionary(strings)
		d.sorted, d.reserved = sorted, size
		for i, code := range sortedCodes {
			codes[i] = int64(code)
		}
	}
	err := d.narrow(a, v)
	d.compact.Type, d.compact.Dict = strings.Type, d.sorted
	return err
}

func searchAll(codes []int64, d *vector.Dictionary, strings *vector.Vector) bool {
	for i := range codes {
		code, found := d.Search(strings.Str(i))
		if codes[i] = int64(code); !found {
			return false
		}
	}
	return true
}

// oldDictionary names both kinds of page of a dictionary in files of format version 1.
const oldDictionary = format.PlainDictionary //nolint:staticcheck // deprecated for writers; readers still meet it
