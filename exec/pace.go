package exec

// A batch is bounded in bytes of text as well as in rows. A driver follows the
// widest rows that any of its operators has lately emitted, so that the first
// operator cuts batches short if the last makes long strings of them.
const (
	batchesPerDriver = 48 // that its share of the allowance would hold
	minBatchText     = 16 << 10
	maxBatchText     = 32 << 20
	// firstRows is where a query that lengthens text starts, before it knows by how much.
	firstRows = 16
)

// RowsAtOnce returns how many of n rows, with that many bytes of text each, to work on at once.
func (d *Driver) RowsAtOnce(text, n int) int {
	d.rowText = max(text, d.rowText-d.rowText/16, 1)
	return min(max(d.batchText/d.rowText, 1), n)
}

func (d *Driver) noteText(text int) { d.rowText = max(d.rowText, text) }

func (q *Query) newDriver() *Driver { return &Driver{Query: q, rowText: q.firstRowText} }
