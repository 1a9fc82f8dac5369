package physical

import (
	"slices"

	"github.com/spillway/spillway/expr"
)

// origin returns the scan that a column of n comes from, and the column there. It
// looks through nodes that keep rows in order and, if throughJoins, through the probe sides of joins.
func origin(n *Node, c *expr.Column, throughJoins bool) (*Node, *expr.Column) {
	for c != nil && slices.Contains(n.Columns, c) {
		switch op := n.Op.(type) {
		case *Scan:
			return n, c
		case *Project:
			c = op.source(slices.Index(n.Columns, c))
		case *Aggregate:
			if !op.Streaming {
				return nil, nil
			}
		case *Join:
			if !throughJoins {
				return nil, nil
			}
		case *Filter:
		default:
			return nil, nil
		}
		n = n.Inputs[0]
	}
	return nil, nil
}

// Field returns the table's field that c reads.
func (s *Scan) Field(c *expr.Column) int { return s.Fields[slices.Index(s.Out, c)] }

// isSortedBy reports whether n's rows are proven to ascend by a column that has no NULLs.
func isSortedBy(n *Node, c *expr.Column) bool {
	if n, c = origin(n, c, false); n == nil {
		return false
	}
	scan := n.Op.(*Scan)
	stats := scan.Table.Stats()
	return stats.Columns != nil && stats.Columns[scan.Field(c)].Sorted
}
